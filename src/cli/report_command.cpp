#include "cli/commands.hpp"
#include "cli/io.hpp"

namespace cudasmoke::cli {

ExitStatus report_command(const Arguments& /*arguments*/) {
  return complain({"report is not built yet"});
}

}  // namespace cudasmoke::cli
