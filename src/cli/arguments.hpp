#pragma once

#include <chrono>

#include "cli/options.hpp"
#include "os/output.hpp"
#include "run/check/check.hpp"

namespace cudasmoke::cli {

struct Command;

struct Arguments {
  CommandLine line;
  std::string answer;  ///< the help or the version; then there is no command
  const Command* command = nullptr;
  const render::Format* format = nullptr;
  render::Style style;
  os::Output output;
  run::Options check;

  const Value& operator[](const Option& option) const { return line.values.at(&option); }
  /// The option's text as a time such as 90 or 10m.
  Result<os::Seconds> duration(const Option& option, std::chrono::hours most) const;
};

/// `words` are those of `main`. The shared options are held against each other and the command.
Result<Arguments> read_arguments(std::span<const char* const> words);

}  // namespace cudasmoke::cli
