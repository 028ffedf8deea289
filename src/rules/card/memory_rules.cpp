#include <fmt/format.h>

#include "rules/card/rules.hpp"

namespace cudasmoke::rules {
namespace {

std::uint64_t repairs_after_data_loss(const Health& health) {
  return total(health, &ErrorCounters::rows_remapped_uncorrected) +
         total(health, &ErrorCounters::pages_retired_uncorrected);
}

/// The chip's own memory has no spares. An uncorrectable error in DRAM is followed by a repair, so
/// where the driver does not say where they were, those of a card without repairs were in SRAM.
bool has_worn_sram(const Card& card) {
  const auto& report = card.report();
  const auto unrepaired = repairs_after_data_loss(card.health) == 0 &&
                                  total(card.health, &ErrorCounters::ecc_uncorrected) == 0
                              ? report.lifetime_ecc_uncorrected.value_or(0)
                              : 0;
  return report.sram_threshold_exceeded.value_or(
      reaches(report.lifetime_sram_uncorrected.value_or(unrepaired), Limit::sram_errors));
}

void judge_ecc(const Record& record, const Card& card, Findings& findings) {
  const auto& health = card.health;
  const auto& report = card.report();
  const auto in_life = report.lifetime_ecc_uncorrected.value_or(0);
  const auto query = smi_command(card, "-q -d ECC,ROW_REMAPPER");
  auto finding = finding_on(card, Code::ecc_errors, Severity::error, card.label());
  if (has_worn_sram(card)) {
    finding.summary += " has had more uncorrectable SRAM errors in its life than NVIDIA allows";
    finding.fix = {
        "A reset does not fix this. Take the card out of service and contact its vendor.", {query}};
  } else if (total(health, &ErrorCounters::ecc_uncorrected) != 0) {
    finding.summary += " has had uncorrectable memory errors since the driver was loaded";
    finding.fix = reset_fix(record, card,
                            "That retires the bad cells. Then run `cudasmoke burn`; if errors "
                            "return, replace the card.");
  } else if (total(health, &ErrorCounters::ecc_corrected) != 0) {
    const bool rising = rise(health, &ErrorCounters::ecc_corrected) != 0;
    finding.severity = rising ? Severity::warning : Severity::note;
    finding.summary += " has had corrected memory errors since the driver was loaded";
    finding.fix = {"No data was lost. Watch whether the count keeps rising.", {query}};
  } else if (in_life != 0) {
    finding.severity = Severity::note;
    finding.summary += " had uncorrectable memory errors before the driver was last loaded";
    finding.fix = {"Watch whether the count keeps rising.", {query}};
  } else {
    return;
  }
  finding.evidence = {count_evidence("uncorrected", health, &ErrorCounters::ecc_uncorrected),
                      count_evidence("corrected", health, &ErrorCounters::ecc_corrected)};
  if (in_life != 0)
    finding.evidence.push_back({"lifetime", fmt::format("{} uncorrected", in_life)});
  if (report.sram_threshold_exceeded == true)
    finding.evidence.push_back({"NVML", "the SRAM threshold is exceeded"});
  findings.push_back(finding);
}

void judge_repairs(const Record& record, const Card& card, Findings& findings) {
  const auto& health = card.health;
  const bool by_pages = health.after.pages_retired_uncorrected.has_value();
  const auto uncorrected = by_pages ? &ErrorCounters::pages_retired_uncorrected
                                    : &ErrorCounters::rows_remapped_uncorrected;
  const auto corrected =
      by_pages ? &ErrorCounters::pages_retired_corrected : &ErrorCounters::rows_remapped_corrected;
  const auto repairs = total(health, uncorrected) + total(health, corrected);
  const auto query = smi_command(card, "-q -d ROW_REMAPPER,PAGE_RETIREMENT");
  auto finding = finding_on(card, Code::row_remapping, Severity::error, card.label());
  if (health.after.remap_failed ||
      (by_pages ? reaches(repairs, Limit::retired_pages)
                : reaches(total(health, uncorrected), Limit::remapped_rows))) {
    finding.summary += " can no longer replace faulty memory";
    finding.fix = reset_fix(record, card,
                            "If this stays, take the card out of service and contact its vendor.");
  } else if (health.after.repair_pending) {
    finding.summary += " has faulty memory that only a reset will replace";
    finding.fix = reset_fix(record, card, "");
  } else if (repairs != 0) {
    finding.severity = Severity::note;
    finding.summary += by_pages ? " has retired faulty pages of memory"
                                : " has replaced faulty rows of memory with spares";
    finding.fix = {"The repair is done. Watch whether the count keeps rising.", {query}};
  } else {
    return;
  }
  finding.evidence = {count_evidence("uncorrected", health, uncorrected),
                      count_evidence("corrected", health, corrected)};
  findings.push_back(finding);
}

void judge_inforom(const Card& card, Findings& findings) {
  if (card.report().inforom_corrupt != true) return;
  auto finding = finding_on(card, Code::inforom_corrupt, Severity::error,
                            card.label() + "'s infoROM fails its checksum");
  finding.evidence = {{"NVML", "corrupted infoROM (14)"}};
  finding.fix = {
      "The card keeps its lists of faulty memory there. Power the machine off and on; if this "
      "stays, send the vendor the report of this command.",
      {"nvidia-bug-report.sh"}};
  findings.push_back(finding);
}

}  // namespace

void judge_memory(const Record& record, const Card& card, Findings& findings) {
  judge_ecc(record, card, findings);
  judge_repairs(record, card, findings);
  judge_inforom(card, findings);
}

}  // namespace cudasmoke::rules
