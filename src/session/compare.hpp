#pragma once

#include <functional>
#include <optional>

#include "session/place.hpp"

namespace cudasmoke::session {

/// Runs the stages again with other variables. Nothing if they could not be run.
using Recheck = std::function<std::optional<Record>(const Environment&)>;

/// "conv" for "conv:torch": other variables may bring two frameworks to the same stages.
inline std::string plain_stage_name(const std::string& name) {
  return name.substr(0, name.find(':'));
}

/// Whether the comparison alone gives a whole fix.
inline bool mends_all(const Comparison& comparison) {
  return comparison.all_passed && comparison.unrecorded.empty();
}

/// The comparison's change to an environment that is `actual`.
Change change_of(const Comparison& comparison, const Environment& actual);

/// Finds by trials the fewest of the reference's variables with which the check does as well as
/// with all of them. Nothing unless that is better than `failed`.
std::optional<Comparison> compare(const Record& failed, const Place& place,
                                  const Reference& reference, const Recheck& recheck);

/// The same with the asking shell, and under a launcher with the user's login shell.
std::optional<Comparison> compare(const Record& failed, const Place& place, const Recheck& recheck);

}  // namespace cudasmoke::session
