#include "cli/commands.hpp"
#include "cli/io.hpp"

namespace cudasmoke::cli {

ExitStatus trace_command(const Arguments& /*arguments*/) {
  return complain({"trace is not built yet"});
}

}  // namespace cudasmoke::cli
