#pragma once

#include "report/page.hpp"

namespace cudasmoke::report {

void put_finding(Page& page, const Record& record, const Finding& finding);

/// How every text report ends: the findings (notes only when verbose), then the verdict.
void put_conclusion(Page& page, const Record& record);

}  // namespace cudasmoke::report
