#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compat/machine.hpp"
#include "compat/projects.hpp"

namespace cudasmoke::compat {

/// How to build a release on a machine that none of its wheels fits.
struct SourceBuild {
  Version release;
  Strings obstacles;  ///< why no build can work; then nothing below is filled in
  Version cuda;
  Version cudnn;
  Strings tools;  ///< "Bazel 0.11.0", "GCC 5 or older"
  std::vector<std::pair<std::string, std::string>> variables;
  Strings commands;  ///< to run in order, after the variables are exported
  Strings notes;
};

SourceBuild source_build(const Project& project, const Release& release, const Version& version,
                         const Machine& machine);

}  // namespace cudasmoke::compat
