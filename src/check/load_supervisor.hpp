#pragma once

#include <optional>
#include <vector>

#include "check/check.hpp"
#include "core/protocol.hpp"

namespace cudasmoke::check {

struct LoadOutcome {
  std::vector<Stage> cases;
  std::vector<Metric> metrics;
  std::vector<BurnWindow> timeline;
  std::optional<Health> health;
};

/// Runs the job's cases with the libraries of the record's target, in as many workers as that
/// needs. Every case ends up in the outcome, whatever becomes of them.
LoadOutcome supervise_load(const Options& options, const Record& record, LoadJob job);

}  // namespace cudasmoke::check
