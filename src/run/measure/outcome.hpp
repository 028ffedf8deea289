#pragma once

#include "record/record.hpp"

namespace cudasmoke::run {

/// A case, or a load, on a GPU.
struct Task {
  std::string id;
  std::string device;
  bool operator==(const Task&) const = default;
};

struct MeasureOutcome : Measurement {
  std::vector<Metric> metrics;
  /// For each GPU that is to get no more work, how that work ends.
  std::vector<Stage> given_up;

  void add(const MeasureOutcome& later);
  /// The counters run from the first worker's start, and each worker lists only its own Xids.
  void add(const Health& later);
  /// By GPU, and then as the table has them.
  void put_in_order(const Strings& devices);
};

}  // namespace cudasmoke::run
