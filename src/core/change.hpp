#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/environment.hpp"

namespace cudasmoke {

struct Link {
  std::string path;
  std::string target;  ///< empty: remove `path`
  bool operator==(const Link&) const = default;
};

/// A remedy that can be rehearsed without touching the machine.
struct Change {
  Strings prepend;  ///< to LD_LIBRARY_PATH
  Strings drop;     ///< from LD_LIBRARY_PATH
  Environment set;
  Strings unset;
  std::string new_folder;  ///< a folder of the user's own, made to hold `links`
  std::vector<Link> links;
  bool operator==(const Change&) const = default;

  bool edits_install() const { return !links.empty() && new_folder.empty(); }
};

/// `environment` after the change's variables are applied.
Environment apply_change(const Change& change, Environment environment);

enum class Shell { bash, zsh, fish, csh };
constexpr auto names_of(Shell /*unused*/) { return std::array{"bash", "zsh", "fish", "csh"}; }

/// `text` as one word of a shell line, whatever bytes it holds.
std::string shell_word(std::string_view text, Shell shell = Shell::bash);

/// The lines that make the change in a shell whose variables are `before`. `privilege` goes in
/// front of the lines that edit the install.
Strings shell_lines(const Change& change, const Environment& before, Shell shell = Shell::bash,
                    const std::string& privilege = "");

}  // namespace cudasmoke
