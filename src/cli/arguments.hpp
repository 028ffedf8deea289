#pragma once

#include <string>

#include "check/check.hpp"
#include "core/change.hpp"
#include "core/result.hpp"

namespace cudasmoke::cli {

enum class ExitStatus { passed = 0, failed = 1, usage = 2, inconclusive = 3 };

enum class Command { check, devices, libs, env, explain, show, bench, burn };
enum class Format { text, json, junit, markdown };

struct Arguments {
  Command command = Command::check;
  Format format = Format::text;
  std::string output;  ///< empty: standard output
  bool verbose = false;
  check::Options check;
  Shell shell = Shell::bash;
  std::string record;             ///< for `show`
  Strings words;                  ///< for `explain`, and the filters of `bench`
  bool list = false;              ///< for `bench`
  process::Seconds duration{60};  ///< for `burn`
};

/// The arguments, or the status to exit with once help, the version or a complaint is printed.
Result<Arguments, ExitStatus> parse_arguments(int count, const char* const* values);

}  // namespace cudasmoke::cli
