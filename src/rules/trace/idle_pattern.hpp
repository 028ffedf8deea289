#pragma once

#include "base/text.hpp"
#include "record/measurement.hpp"
#include "record/trace_timing.hpp"

namespace cudasmoke::rules {

/// A shorter run is a script, whose time goes into loading libraries.
constexpr double least_judged_seconds = 8;

struct IdlePattern {
  const char* key;
  std::string what;  ///< follows "the GPU was mostly idle: "
  std::vector<Evidence> evidence;
  std::string next_step;
};

/// Why the GPU was idle, as far as its copies, the waits for it and the CPU's use tell.
IdlePattern idle_pattern(const Trace& trace, const GpuUse& use, const TraceTiming& timing,
                         Stretch working);

inline std::string seconds_text(double seconds) { return quantity(seconds, "s"); }

}  // namespace cudasmoke::rules
