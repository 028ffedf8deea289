#pragma once

#include <sched.h>

#include <cstddef>

namespace cudasmoke::os {

/// How many this process may run on, which under a scheduler is fewer than the machine has.
inline std::size_t usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

}  // namespace cudasmoke::os
