#pragma once

#include "run/check/check.hpp"
#include "run/measure/outcome.hpp"

namespace cudasmoke::run {

/// Measures again, each time in fresh workers, the figures that `past` leaves in doubt. Each
/// becomes the median of its measurements. If one of those does not pass, neither does the case.
void settle_doubts(const Options& options, const Record& record, const Past& past,
                   MeasureOutcome& outcome);

}  // namespace cudasmoke::run
