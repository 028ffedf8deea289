#pragma once

#include "cli/commands.hpp"

// packaging/manual.py reads these pages, for the man page, the completions and the reference.
namespace cudasmoke::cli {

std::string program_help();
std::string command_help(const Command& command);

}  // namespace cudasmoke::cli
