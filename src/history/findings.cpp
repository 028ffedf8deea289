#include "history/findings.hpp"

namespace cudasmoke::history {

void conclude(Record& /*record*/) {}

std::span<const diagnose::Page> pages() { return {}; }

}  // namespace cudasmoke::history
