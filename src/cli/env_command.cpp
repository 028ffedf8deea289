#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/io.hpp"

namespace cudasmoke::cli {

ExitStatus env_command(const Arguments& arguments) {
  auto options = arguments.check;
  options.trials = check::Trials::environment;
  const auto record = run_check(options);
  if (!record) return complain(record.error());

  auto verdict = record->verdict;
  Strings errors;
  for (const auto& finding : record->findings) {
    if (finding.severity == Severity::error) add_once(errors, finding.code);
  }
  // Commands only, each ending in a semicolon: fish and csh evaluate the output as one line.
  std::string script;
  auto environment = options.environment;
  for (const auto& trial : record->trials) {
    if (!trial.cured) continue;
    for (const auto& line : shell_lines(trial.change, environment, arguments.shell)) {
      script += line + ";\n";
    }
    environment = apply_change(trial.change, environment);
    errors = trial.remaining;
    verdict = trial.all_passed ? Verdict::passed
              : errors.empty() ? Verdict::inconclusive
                               : Verdict::failed;
  }
  if (verdict != Verdict::passed) {
    complain({errors.empty()
                  ? "the check is inconclusive; run cudasmoke to see why"
                  : fmt::format("no change to this shell mends {}; run cudasmoke for the fix",
                                listed(errors))});
  }
  return deliver(arguments, script, status_of(verdict));
}

}  // namespace cudasmoke::cli
