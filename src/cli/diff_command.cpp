#include "cli/commands.hpp"
#include "cli/io.hpp"

namespace cudasmoke::cli {

ExitStatus diff_command(const Arguments& /*arguments*/) {
  return complain({"diff is not built yet"});
}

}  // namespace cudasmoke::cli
