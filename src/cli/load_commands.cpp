#include "check/load.hpp"
#include "cli/commands.hpp"
#include "cli/io.hpp"
#include "report/page.hpp"
#include "workloads/cases.hpp"

namespace cudasmoke::cli {

Result<Record> run_load_command(const Arguments& arguments) {
  auto options = arguments.check;
  options.progress = show_progress;
  auto record = arguments.command == Command::burn ? check::burn(options, arguments.duration)
                                                   : check::bench(options, arguments.words);
  show_progress("");
  return record;
}

ExitStatus list_cases_command(const Arguments& arguments) {
  const auto ids = workloads::select_cases(arguments.words);
  if (!ids) return complain(ids.error());
  report::Page page(style_for(arguments));
  for (const auto& entry : workloads::cases()) {
    if (contains(*ids, entry.id)) page.line("{:<22}{:<8}{}", entry.id, entry.unit, entry.what);
  }
  return deliver(arguments, page.text(), ExitStatus::passed);
}

}  // namespace cudasmoke::cli
