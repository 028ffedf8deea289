#include "diagnose/diagnose.hpp"

#include <fmt/format.h>

#include "diagnose/copies.hpp"
#include "diagnose/packages.hpp"

namespace cudasmoke::diagnose {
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
  for (const auto& code : trial.remaining) add_once(remaining, code);
  if (remaining.empty()) return lead + ", the error goes away, but not every stage could run";
  return fmt::format("{}, the error goes away, but the stages cannot pass until {} {} mended", lead,
                     listed(remaining), remaining.size() == 1 ? "is" : "are");
}

/// What must go in front of the lines that edit the install.
std::string privilege_for(const Inquiry& inquiry, const Change& change) {
  const auto files = known_files(inquiry);
  const bool writable = std::ranges::all_of(change.links, [&](const Link& link) {
    return std::ranges::any_of(files, [&](const LibraryFile* file) {
      return file->writable && folder_of(file->path) == folder_of(link.path);
    });
  });
  return writable ? "" : as_root(inquiry, "");
}

Verdict verdict_of(const Record& record) {
  if (std::ranges::any_of(record.findings, [](const Finding& finding) {
        return finding.severity == Severity::error;
      })) {
    return Verdict::failed;
  }
  const bool all_passed = std::ranges::all_of(
      record.stages, [](const Stage& stage) { return stage.status == Status::passed; });
  return all_passed && !record.stages.empty() ? Verdict::passed : Verdict::inconclusive;
}

}  // namespace

void conclude(Record& record) {
  const Inquiry inquiry(record);
  Environment environment = inquiry.environment;
  std::vector<Change> applied;
  std::vector<Finding> findings;
  bool after_cure = false;
  for (const auto& cause : find_causes(record)) {
    const Remedy& remedy = choose_remedy(record, cause);
    auto& finding = findings.emplace_back(cause.finding);
    finding.fix.text = remedy.text;
    if (remedy.change) {
      const Change& change = *remedy.change;
      // One change can mend two causes. Its lines are then the same, and harmless to run twice.
      const bool repeated = contains(applied, change);
      finding.fix.commands = shell_lines(change, repeated ? inquiry.environment : environment,
                                         Shell::bash, privilege_for(inquiry, change));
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
  record.findings = std::move(findings);
  record.verdict = verdict_of(record);
}

}  // namespace cudasmoke::diagnose
