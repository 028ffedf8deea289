#pragma once

#include "run/check/check.hpp"
#include "run/measure/outcome.hpp"

namespace cudasmoke::run {

/// Runs what the record's check leaves open of the tasks: first on all GPUs side by side, and then
/// those between GPUs. With `burn_seconds` they are loads, and share that time.
MeasureOutcome load_node(const Options& options, const Record& record, std::vector<Task> tasks,
                         double burn_seconds = 0);

}  // namespace cudasmoke::run
