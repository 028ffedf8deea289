#pragma once

#include <array>
#include <string>

#include "core/change.hpp"
#include "core/names.hpp"

namespace cudasmoke {

enum class Severity { error, warning, note };
constexpr auto names_of(Severity /*unused*/) { return std::array{"error", "warning", "note"}; }

struct Fix {
  std::string text;
  Strings commands;
  /// The stages that failed for this cause were run again with the fix, and passed.
  bool verified = false;
  std::string trial;  ///< what happened when it was tried; empty if it was not
};

struct Finding {
  std::string code;
  Severity severity = Severity::error;
  std::string summary;
  Strings evidence;  ///< each "label: text"
  Fix fix;
  Strings stages;   ///< the stages that it affects
  Strings devices;  ///< UUIDs; empty when it affects every GPU
};

/// One rehearsal of a change, on top of the changes that helped before it.
struct Trial {
  Change change;
  bool cured = false;  ///< its cause went away and nothing that had passed broke
  Strings passed;      ///< stages that then passed on every GPU
  Strings remaining;   ///< codes of the errors that were left
  bool all_passed = false;
};

}  // namespace cudasmoke
