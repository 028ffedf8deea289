#include <fmt/format.h>

#include "rules/card/rules.hpp"

namespace cudasmoke::rules {
namespace {

/// The pinned copies whose rate shows that they went over PCIe. An idle link drops to generation 1,
/// so only the state during these tells anything.
std::vector<const Figure*> link_figures(const Card& card) {
  std::vector<const Figure*> figures;
  for (const auto& figure : card.figures) {
    if (figure.row().resource == Resource::link && figure.peak) figures.push_back(&figure);
  }
  return figures;
}

PcieLink link_under_load(const Card& card) {
  PcieLink best;
  for (const auto* figure : link_figures(card)) {
    if (const auto& link = figure->metric->conditions.link; capacity(link) > capacity(best))
      best = link;
  }
  return best;
}

/// Without a load the generation tells nothing, and only a data-centre card keeps its width.
PcieLink trained_link(const Card& card) {
  if (const auto link = link_under_load(card); link && !card.was_disturbed()) return link;
  return has_hbm(card.gpu) ? PcieLink{card.health.best_link.generation, card.report().link.width}
                           : PcieLink{};
}

/// A small card may be built with 8 lanes and report 16, so it has more only if its model shows
/// them.
PcieLink best_link_of(const std::vector<Card>& cards, const Card& card) {
  const auto& reported = card.health.best_link;
  if (reaches(attribute(card.gpu, "global_memory_bus_width"), Limit::large_card_bits))
    return reported;
  int width = std::max(8, trained_link(card).width);
  for (const auto& other : cards) {
    if (are_alike(card, other)) width = std::max(width, trained_link(other).width);
  }
  return {reported.generation, std::min(width, reported.width)};
}

/// The ports that a virtual machine shows are made up.
PcieLink slot_of(const Record& record, const Card& card) {
  const auto* const device =
      find_by(record.facts.pci.or_empty(), &PciDevice::address, card.gpu.pci_address);
  return device == nullptr || card.report().in_virtual_machine() ? PcieLink{} : device->slot;
}

Severity severity_of_link(const Card& card, const PcieLink& link, const PcieLink& best,
                          const PcieLink& slot, std::size_t better, std::size_t others) {
  const auto allowed =
      slot ? PcieLink{std::min(slot.generation, best.generation), std::min(slot.width, best.width)}
           : best;
  const auto name = lower(card.gpu.name);
  if (capacity(link) >= capacity(allowed) || mentions(name, "laptop")) return Severity::note;
  // A desktop board gives its second and third card fewer lanes, but a server treats all alike.
  if ((better >= 3 && 2 * better > others) || (better > 0 && (slot || has_hbm(card.gpu))))
    return Severity::error;
  const bool far = 3.9 * capacity(link) <= capacity(allowed);
  if (has_hbm(card.gpu) && (far || link.width < allowed.width)) return Severity::error;
  if (slot) return far ? Severity::error : Severity::warning;
  // NVML gives the card's width whatever the slot, and in a virtual machine also its generation.
  const bool explained =
      card.report().in_virtual_machine() ? link.generation > 2 : link.generation >= best.generation;
  return explained ? Severity::note : Severity::warning;
}

/// True if the link is at fault.
bool judge_training(const Record& record, const std::vector<Card>& cards, const Card& card,
                    Findings& findings) {
  const auto link = trained_link(card);
  const auto best = best_link_of(cards, card);
  const auto unit = symbol_of(Unit::bytes_per_second);
  if (!link || capacity(link) >= capacity(best)) return false;
  std::vector<const Card*> better;
  std::size_t like = 0;
  for (const auto& other : cards) {
    if (!are_alike(card, other)) continue;
    ++like;
    if (capacity(trained_link(other)) > capacity(link)) better.push_back(&other);
  }
  const auto slot = slot_of(record, card);
  const auto severity = severity_of_link(card, link, best, slot, better.size(), like);
  const bool surely = severity == Severity::error;
  auto finding = finding_on(
      card, Code::link_degraded, severity,
      fmt::format("{}'s link runs at {}{}, and could run at {}", card.label(), link_text(link),
                  link_under_load(card) ? " under load" : "", link_text(best)));
  for (const auto* figure : link_figures(card)) {
    if (surely) figure->metric->rating = Rating::slow;
    finding.evidence.push_back(
        {"measured", fmt::format("{} {}", figure->metric->id,
                                 quantity(figure->metric->value, figure->metric->unit))});
  }
  finding.evidence.push_back(
      {"limit", fmt::format("{} each way, instead of {}", quantity(capacity(link), unit),
                            quantity(capacity(best), unit))});
  if (slot) finding.evidence.push_back({"slot", "gives up to " + link_text(slot)});
  if (!better.empty()) {
    finding.evidence.push_back({"like GPU", fmt::format("{} has {}", better[0]->label(),
                                                        link_text(trained_link(*better[0])))});
  }
  finding.fix = {
      "Check how the slot is wired and set in the BIOS. If it should give more, power off and "
      "reseat the card and its riser.",
      {smi_command(card,
                   "--query-gpu=pcie.link.gen.max,pcie.link.width.max,pcie.link.width.current "
                   "--format=csv")}};
  findings.push_back(finding);
  return severity != Severity::note;
}

void judge_replays(const Card& card, Findings& findings) {
  if (!reaches(rise(card.health, &ErrorCounters::pcie_replays), Limit::pcie_replays)) return;
  auto finding = finding_on(card, Code::link_errors, Severity::warning,
                            card.label() + "'s PCIe link had to send many packets again");
  finding.evidence = {count_evidence("replays", card.health, &ErrorCounters::pcie_replays)};
  finding.fix.text = "Power off, and reseat the card, its riser and their cables.";
  findings.push_back(finding);
}

/// The host has a part in these rates, so they never fail a card.
void judge_host_rate(const Card& card, Findings& findings) {
  auto finding = finding_on(card, Code::link_slow, Severity::warning,
                            fmt::format("copies between the host and {} use little of its {} link",
                                        card.label(), link_text(link_under_load(card))));
  for (const auto* figure : link_figures(card)) {
    auto& metric = *figure->metric;
    const double floor = figure->row().floor;
    if (floor == 0 || !metric.peak_doubt.empty()) continue;
    const bool enough = metric.value >= floor * metric.peak.value_or(0);
    metric.rating = enough ? Rating::healthy : Rating::slow;
    if (!enough) finding.evidence.push_back(figure_evidence(*figure));
  }
  if (finding.evidence.empty()) return;
  finding.fix = {
      "Look for a narrower link further up the PCIe tree, for other traffic on it, and for a job "
      "that is confined to the far NUMA node.",
      {"nvidia-smi topo -m"}};
  findings.push_back(finding);
}

void judge_peer_rate(const std::vector<Card>& cards, const Card& card, const Figure& own,
                     Findings& findings) {
  if (own.row().resource != Resource::peers || own.metric->undersized) return;
  const auto* const faster = first_where(cards, [&](const Card& other) {
    const auto* const theirs = other.figure(own.metric->id);
    return theirs != nullptr && are_alike(card, other) &&
           theirs->metric->value > 2 * own.metric->value;
  });
  if (faster == nullptr) return;
  own.metric->rating = Rating::slow;
  auto finding = finding_on(card, Code::link_slow, Severity::warning,
                            fmt::format("{} copies to the other GPUs at under half the rate of {}",
                                        card.label(), faster->label()));
  finding.evidence = {figure_evidence(own)};
  finding.fix = {"Look for NVLinks that are down, or for a GPU that sits apart from the others.",
                 {"nvidia-smi nvlink --status", "nvidia-smi topo -m"}};
  findings.push_back(finding);
}

}  // namespace

void judge_pcie(const Record& record, const std::vector<Card>& cards, const Card& card,
                Findings& findings) {
  // Such a GPU's data does not go over the PCIe link that NVML describes.
  if (card.report().c2c == true || attribute(card.gpu, "integrated") != 0) return;
  judge_replays(card, findings);
  if (!judge_training(record, cards, card, findings) && !card.was_disturbed())
    judge_host_rate(card, findings);
}

void judge_peer_rates(const std::vector<Card>& cards, const Card& card, Findings& findings) {
  for (const auto& figure : card.figures) judge_peer_rate(cards, card, figure, findings);
}

}  // namespace cudasmoke::rules
