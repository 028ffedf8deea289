#include "report/workplace.hpp"

namespace cudasmoke::report {

void put_workplace(Page& /*page*/, const Record& /*record*/) {}

}  // namespace cudasmoke::report
