#include "rules/subjects.hpp"

#include <fmt/format.h>

#include "rules/advice/packages.hpp"
#include "rules/library/copies.hpp"

namespace cudasmoke::rules {
namespace {

/// The trial of this remedy; the one that cured, if it was tried more than once.
const Trial* trial_of(const Record& record, const Remedy& remedy) {
  const Trial* found = nullptr;
  for (const auto& trial : record.trials) {
    if (remedy.change == trial.change && (found == nullptr || trial.cured)) found = &trial;
  }
  return found;
}

const Remedy& choose_remedy(const Record& record, const Cause& cause) {
  const auto* chosen = first_where(cause.remedies, [&](const Remedy& remedy) {
    const Trial* const trial = trial_of(record, remedy);
    return trial != nullptr && trial->cured;
  });
  if (chosen == nullptr) {
    chosen = first_where(cause.remedies,
                         [&](const Remedy& remedy) { return trial_of(record, remedy) == nullptr; });
  }
  return chosen != nullptr ? *chosen : cause.remedies.back();
}

bool passed_its_stages(const Finding& finding, const Trial& trial) {
  if (finding.stages.empty()) return trial.all_passed;
  return std::ranges::all_of(finding.stages,
                             [&](const auto& name) { return contains(trial.passed, name); });
}

std::string trial_in_words(const Finding& finding, const Trial& trial, bool after_others) {
  const std::string lead = after_others ? "with this and the fixes above" : "with this";
  if (trial.all_passed) return lead + ", all stages pass";
  if (passed_its_stages(finding, trial)) {
    return fmt::format("{}, {} {}", lead, listed(finding.stages),
                       finding.stages.size() == 1 ? "passes" : "pass");
  }
  Strings remaining;
  for (const auto& code : trial.remaining) add_once(remaining, word(code));
  if (remaining.empty()) return lead + ", the error goes away, but not every stage could run";
  return fmt::format("{}, the error goes away, but the stages cannot pass until {} {} fixed", lead,
                     listed(remaining), remaining.size() == 1 ? "is" : "are");
}

/// What must go in front of the lines that edit the install.
std::string privilege_for(const Diagnosis& diagnosis, const Change& change) {
  const auto files = known_files(diagnosis);
  const bool writable = std::ranges::all_of(change.links, [&](const Link& link) {
    return std::ranges::any_of(files, [&](const LibraryFile* file) {
      return file->writable && folder_of(file->path) == folder_of(link.path);
    });
  });
  return writable ? "" : as_root(diagnosis, "");
}

}  // namespace

void judge_install(Record& record) {
  const Diagnosis diagnosis(record);
  Environment environment = diagnosis.environment;
  std::vector<Change> applied;

  bool after_cure = false;
  for (const auto& cause : find_causes(record)) {
    const Remedy& remedy = choose_remedy(record, cause);
    auto& finding = record.findings.emplace_back(cause.finding);
    finding.fix.text = remedy.text;
    if (remedy.change) {
      const Change& change = *remedy.change;
      // One change can mend two causes. Its lines are then the same, and harmless to run twice.
      const bool repeated = contains(applied, change);
      finding.fix.commands = shell_lines(change, repeated ? diagnosis.environment : environment,
                                         Shell::bash, privilege_for(diagnosis, change));
      if (!repeated) environment = apply_change(change, environment);
      applied.push_back(change);
      if (const Trial* const trial = trial_of(record, remedy); trial != nullptr && trial->cured) {
        finding.fix.verified = passed_its_stages(finding, *trial);
        finding.fix.trial = trial_in_words(finding, *trial, after_cure && !repeated);
        after_cure = true;
      }
    }
    append(finding.fix.commands, remedy.commands);
  }
}

}  // namespace cudasmoke::rules
