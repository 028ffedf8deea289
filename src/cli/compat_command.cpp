#include "cli/commands.hpp"
#include "cli/io.hpp"

namespace cudasmoke::cli {

ExitStatus compat_command(const Arguments& /*arguments*/) {
  return complain({"compat is not built yet"});
}

}  // namespace cudasmoke::cli
