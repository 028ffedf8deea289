#pragma once

#include <cstdint>

namespace cudasmoke::kernels {

/// One multiprocessor's cycle counter against the GPU's wall clock.
struct Stamp {
  std::uint64_t cycles;
  std::uint64_t nanoseconds;
};

/// Cycle counters differ between multiprocessors, so each has a slot of its own.
constexpr unsigned stamp_slots = 1024;

/// What a kernel saw while it did nothing but read the clock.
struct Watch {
  std::uint64_t elapsed_ns;
  std::uint64_t absent_ns;  ///< in jumps of the clock, during which it was not running
};

/// Far above the clock's coarsest step (1 us), far below a time slice (1 to 2 ms).
constexpr std::uint64_t shortest_absence_ns = 100'000;

}  // namespace cudasmoke::kernels
