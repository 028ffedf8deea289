#pragma once

#include "core/json_mapping.hpp"
#include "core/python.hpp"

namespace cudasmoke {

CUDASMOKE_JSON_STRUCT(Python, interpreter)

}  // namespace cudasmoke
