#pragma once

#include "core/fact.hpp"
#include "core/machine.hpp"
#include "gpu/library.hpp"

namespace cudasmoke::probes {

/// Asks NVML about every GPU of the machine, visible to CUDA or not. For workers only.
Fact<Nvml> read_nvml(const gpu::Journal& journal);

}  // namespace cudasmoke::probes
