#pragma once

#include <span>

#include "core/record.hpp"
#include "diagnose/explain.hpp"
#include "history/fleet.hpp"

namespace cudasmoke::history {

/// Adds the findings that follow from the record's history, and lowers the verdict to match. Call
/// it once, after `judge::conclude`.
void conclude(Record& record);

std::span<const diagnose::Page> pages();

/// The regressions, outliers and missing GPUs of a node whose runs add up to `past`.
std::vector<Attention> judge_gpus(const std::string& node, const Past& past,
                                  const std::vector<LikeGpus>& like_gpus);

/// That `nodes` have `version` where most have another.
Attention version_drift(const Strings& nodes, const std::string& version,
                        const UsualVersion& usual);

/// Puts `since`, `last_good` and `changes` into the finding's evidence.
void tell_history(Attention& attention);

/// "`cudasmoke accept --dir DIR --node NODE`", with `more` arguments.
std::string accept_line(const std::string& node, const std::string& more = "");
/// "a, b, c and 12 more".
std::string some_of(Strings names);

}  // namespace cudasmoke::history
