#pragma once

#include "core/json_mapping.hpp"
#include "core/session.hpp"

namespace cudasmoke {

CUDASMOKE_JSON_STRUCT(Workplace, pid)

}  // namespace cudasmoke
