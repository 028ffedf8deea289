#include "report/frameworks.hpp"

namespace cudasmoke::report {

void put_frameworks(Page& /*page*/, const Record& /*record*/) {}

}  // namespace cudasmoke::report
