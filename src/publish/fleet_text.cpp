#include "history/codes.hpp"
#include "publish/overview.hpp"
#include "publish/publish.hpp"
#include "report/findings.hpp"
#include "report/phrases.hpp"

namespace cudasmoke::publish {
namespace {

using report::Page;
using report::Tone;

/// The longest that a list gets without --verbose.
constexpr std::size_t short_list = 20;
constexpr std::size_t most_others = 8;

void put_group(Page& page, const Group& group) {
  auto finding = finding_for(group);
  if (group.first().nodes.size() == 1) {
    const auto who = group.nodes.size() == 1 ? group.nodes[0] : counted(group.nodes.size(), "node");
    finding.summary = who + ": " + finding.summary;
  }
  Strings others;
  for (const auto* member : group.members) {
    if (member->finding.summary != group.first().finding.summary)
      others.push_back(printable(nodes_text(member->nodes) + ": " + member->finding.summary));
  }
  if (!others.empty() && others.size() <= most_others)
    finding.evidence.push_back("also: " + join(others, "\n"));
  report::put_finding(page, {}, finding);
}

void put_attention(Page& page, const history::Fleet& fleet) {
  if (page.verbose()) {
    for (const auto& entry : fleet.attention) put_group(page, {{&entry}, entry.nodes});
    return;
  }
  std::size_t shown = 0;
  for (const auto& group : groups_of(fleet)) {
    const auto finding = finding_for(group);
    if (finding.severity == Severity::note) break;
    // An outlier is only a warning where a regression has told the same loss.
    const bool told = finding.code == history::code::outlier && finding.severity != Severity::error;
    if (!told && shown++ < short_list) {
      put_group(page, group);
      page.gap();
    } else {
      page.line("{}[{}]: {}: {}", word(finding.severity), finding.code, nodes_text(group.nodes),
                finding.summary);
    }
  }
}

void put_nodes(Page& page, const history::Fleet& fleet) {
  page.gap();
  for (const auto& node : fleet.nodes) {
    page.line("{:<13} {:<20} {:<8} last run {}", word(state_of(node)), node.name,
              counted(node.gpus.size(), "GPU"), minute_text(node.newest.time));
    for (const auto& change : node.changes) {
      page.line("{:14}{}  {} {}", "", minute_text(change.time), history::difference_text(change),
                change.device);
    }
  }
  page.gap();
  for (const auto& share : version_spread(fleet)) {
    page.line("{:<13} {:<29} {}", share.what, share.value, nodes_text(share.nodes));
  }
}

void put_skipped(Page& page, const history::Fleet& fleet) {
  page.gap();
  for (std::size_t i = 0; i < fleet.skipped.size() && (i < short_list || page.verbose()); ++i) {
    page.put("skipped", Tone::caution)
        .line(" {}: {}", fleet.skipped[i].path, fleet.skipped[i].reason);
  }
  if (fleet.skipped.size() > short_list && !page.verbose())
    page.line("skipped {} more; --verbose names them", fleet.skipped.size() - short_list);
}

void put_summary(Page& page, const history::Fleet& fleet) {
  const auto counts = count_states(fleet);
  Strings states;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] != 0) states.push_back(fmt::format("{} {}", counts[i], names_of(NodeState{})[i]));
  }
  constexpr std::array tones{Tone::good, Tone::bad, Tone::caution};
  page.gap();
  page.put(word(fleet.verdict), tones.at(static_cast<std::size_t>(fleet.verdict)));
  if (fleet.nodes.empty()) {
    page.line(": {}; `cudasmoke nightly --dir DIR` stores them", extent_text(fleet));
  } else {
    page.line(": {} ({}, to {})", join(states, ", "), extent_text(fleet),
              minute_text(fleet.shown_until));
  }
}

}  // namespace

std::string fleet_text(const history::Fleet& fleet, const report::Style& style) {
  Page page(style);
  put_attention(page, fleet);
  if (style.verbose) put_nodes(page, fleet);
  put_skipped(page, fleet);
  put_summary(page, fleet);
  return page.text();
}

}  // namespace cudasmoke::publish
