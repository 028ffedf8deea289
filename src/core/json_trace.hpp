#pragma once

#include "core/json_mapping.hpp"
#include "core/trace.hpp"

namespace cudasmoke {

CUDASMOKE_JSON_STRUCT(Trace, status)

}  // namespace cudasmoke
