#pragma once

#include "report/page.hpp"

namespace cudasmoke::report {

/// Which process was checked, what it runs under, and which of NVIDIA's libraries it has mapped.
void put_workplace(Page& page, const Record& record);

}  // namespace cudasmoke::report
