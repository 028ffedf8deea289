#include "publish/publish.hpp"

namespace cudasmoke::publish {

std::string html(const Record& /*record*/) { return ""; }
std::string prometheus(const Record& /*record*/) { return ""; }

}  // namespace cudasmoke::publish
