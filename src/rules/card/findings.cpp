#include "rules/subjects.hpp"

#include "rules/card/rules.hpp"

namespace cudasmoke::rules {
namespace {

/// Whether the run says anything about the card: nothing was left undone except for a reason of its
/// own, and at least one figure came from the GPU.
bool is_conclusive(const Card& card) {
  const auto ended_well = [](const Stage& outcome) {
    return outcome.status == Status::passed ||
           (outcome.status == Status::skipped && !gave_way(outcome) &&
            outcome.reason != too_little_memory && outcome.reason != stopped_by_signal);
  };
  const auto from_gpu = [](const Figure& figure) { return figure.row().resource != Resource::cpu; };
  if (!card.tested) return true;
  return !card.was_disturbed() && std::ranges::all_of(card.cases, ended_well) &&
         (card.paired || std::ranges::any_of(card.figures, from_gpu));
}

/// A variable slows every GPU alike, and is one cause.
void add_folded(Findings& findings, const Finding& finding) {
  auto* const same = first_where(findings, [&](const Finding& other) {
    return other.code == finding.code && other.summary == finding.summary;
  });
  if (same == nullptr) return findings.push_back(finding);
  same->severity = std::min(same->severity, finding.severity);
  for (const auto& device : finding.devices) add_once(same->devices, device);
}

/// A GPU that needs a reset fails in any call, and the rules for failures have no name for that.
void fold_failures_under_faults(Findings& findings, const std::vector<Card>& cards) {
  const auto cause_of = [&](const Finding& symptom) -> Finding* {
    constexpr std::array symptoms{Code::unknown_failure, Code::driver_hung, Code::benchmark_failed};
    if (!contains(symptoms, symptom.code)) return nullptr;
    // One without devices is on every GPU, or on none because the driver showed none.
    const bool only_one =
        symptom.devices.empty() && std::ranges::count(cards, true, &Card::tested) <= 1;
    return first_where(findings, [&](const Finding& fault) {
      constexpr std::array faults{Code::gpu_needs_reset, Code::gpu_lost, Code::ecc_errors};
      return is_error(fault) && contains(faults, fault.code) &&
             (only_one || symptom.devices == fault.devices);
    });
  };
  for (auto place = findings.size(); place-- > 0;) {
    auto* const cause = cause_of(findings[place]);
    if (cause == nullptr) continue;
    cause->evidence.push_back({"so", findings[place].summary});
    append(cause->stages, findings[place].stages);
    findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(place));
  }
}

}  // namespace

bool judge_cards(Record& record) {
  auto cards = cards_of(record);
  rate_figures(record.facts.system.or_empty(), cards);
  Findings findings;
  for (const auto& card : cards) {
    judge_outcomes(cards, card, record.facts.environment.or_empty(), findings);
    judge_company(card, findings);
    judge_memory(record, card, findings);
    if (!card.was_disturbed()) judge_speed(record, card, findings);
    judge_slowdown(card, findings);
    judge_pcie(record, cards, card, findings);
  }
  if (!judge_peer_paths(record, cards, findings)) {
    for (const auto& card : cards) {
      if (!card.was_disturbed()) judge_peer_rates(cards, card, findings);
    }
  }
  judge_peer_results(record, cards, findings);
  judge_nvlinks(record, cards, findings);
  judge_events(record, cards, findings);
  for (const auto& finding : findings) add_folded(record.findings, finding);
  if (!findings.empty()) fold_failures_under_faults(record.findings, cards);
  if (!record.measurement && record.metrics.empty()) return true;
  return !cards.empty() && std::ranges::all_of(cards, is_conclusive);
}

}  // namespace cudasmoke::rules
