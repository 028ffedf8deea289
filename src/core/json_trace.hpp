#pragma once

#include "core/json_mapping.hpp"
#include "core/trace.hpp"

namespace cudasmoke {

// Defined in json.cpp.
inline void to_json(Json& json, const Finding& object);
inline void from_json(const Json& json, Finding& object);
inline void to_json(Json& json, const MappedLibrary& object);
inline void from_json(const Json& json, MappedLibrary& object);

CUDASMOKE_JSON_STRUCT(KernelTotal, name, device, count, duration_ns)
CUDASMOKE_JSON_STRUCT(TraceGap, program, reason, advice)
CUDASMOKE_JSON_STRUCT(Trace, program, status, signal, cuda_processes, devices, top_kernels,
                      libraries, gaps, obstacle)

}  // namespace cudasmoke
