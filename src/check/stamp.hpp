#pragma once

#include <string>

#include "core/record.hpp"

namespace cudasmoke::check {

std::string host_name();

/// Fills in this host's name, the time and our version.
void stamp(Record& record);

}  // namespace cudasmoke::check
