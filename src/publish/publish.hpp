#pragma once

#include <string>

#include "core/record.hpp"

namespace cudasmoke::publish {

std::string html(const Record& record);
std::string prometheus(const Record& record);

}  // namespace cudasmoke::publish
