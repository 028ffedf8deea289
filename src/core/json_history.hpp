#pragma once

#include "core/history.hpp"
#include "core/json_mapping.hpp"

namespace cudasmoke {

CUDASMOKE_JSON_STRUCT(History, runs)

}  // namespace cudasmoke
