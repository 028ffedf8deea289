#include "session/findings.hpp"

namespace cudasmoke::session {

void conclude(Record& /*record*/) {}

}  // namespace cudasmoke::session
