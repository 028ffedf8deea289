#pragma once

#include "core/record.hpp"

namespace cudasmoke::session {

/// Call it once, after `diagnose::conclude`.
void conclude(Record& record);

}  // namespace cudasmoke::session
