#include "cli/commands.hpp"
#include "cli/io.hpp"

namespace cudasmoke::cli {

ExitStatus nightly_command(const Arguments& /*arguments*/) {
  return complain({"nightly is not built yet"});
}

ExitStatus accept_command(const Arguments& /*arguments*/) {
  return complain({"accept is not built yet"});
}

}  // namespace cudasmoke::cli
