#pragma once

#include "report/page.hpp"

namespace cudasmoke::report {

void put_frameworks(Page& page, const Record& record);

}  // namespace cudasmoke::report
