#pragma once

#include "report/page.hpp"

namespace cudasmoke::report {

void put_finding(Page& page, const Record& record, const Finding& finding);

void put_verdict(Page& page, const Record& record, const std::string& reason);

/// How every text report ends: the findings (notes only when verbose), then the verdict.
void put_conclusion(Page& page, const Record& record);

}  // namespace cudasmoke::report
