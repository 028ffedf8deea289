#pragma once

#include "cli/arguments.hpp"

namespace cudasmoke::cli {

ExitStatus run_command(const Arguments& arguments);

/// `check::run`, with progress on a terminal.
Result<Record> run_check(check::Options options);

ExitStatus explain_command(const Arguments& arguments);
ExitStatus env_command(const Arguments& arguments);

/// `bench` or `burn`, with progress on a terminal.
Result<Record> run_load_command(const Arguments& arguments);
ExitStatus list_cases_command(const Arguments& arguments);

/// The one place where a verdict becomes an exit status.
ExitStatus status_of(Verdict verdict);

}  // namespace cudasmoke::cli
