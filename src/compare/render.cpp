#include "compare/compare.hpp"
#include "core/json_mapping.hpp"
#include "report/page.hpp"

namespace cudasmoke::compare {
namespace {

using report::Tone;

double change_of(const MetricPair& pair) { return pair.after.value / pair.before.value - 1; }

void put_differences(report::Page& page, const char* title, const std::vector<Difference>& found) {
  constexpr std::size_t room_on_one_line = 64;
  if (found.empty()) return;
  page.gap();
  page.put(title, Tone::strong).end_line();
  std::map<std::string, Strings> one_sided;
  for (const auto& [what, device, before, after, time] : found) {
    const auto old = before.empty() ? "none" : before;
    const auto now = after.empty() ? "none" : after;
    const auto name = trim(device + " " + what);
    if (!device.empty() && (before + after == "passed" || before + after == "skipped")) {
      one_sided[fmt::format("  {} only in {}: ", device, before.empty() ? '+' : '-')].push_back(
          what);
    } else if (old.size() + now.size() <= room_on_one_line) {
      page.line("  {:<28} {} -> {}", name, old, now);
    } else {
      page.line("  {}", name);
      page.line("    - {}", old);
      page.line("    + {}", now);
    }
  }
  for (const auto& [label, stages] : one_sided) page.paragraph(label, join(stages, ", "));
}

void put_metrics(report::Page& page, const std::vector<MetricPair>& metrics) {
  bool titled = false;
  for (const auto& pair : metrics) {
    if (!pair.differs && !page.verbose()) continue;
    if (!std::exchange(titled, true)) {
      page.gap();
      page.put("Figures", Tone::strong).end_line();
    }
    const auto& [before, after, differs] = pair;
    page.line("  {:<28} {} -> {}  {:+.1f}%{}", before.device + " " + before.id,
              quantity(before.value, before.unit), quantity(after.value, after.unit),
              100 * change_of(pair), differs ? "" : ", within its noise");
  }
}

}  // namespace

std::string text(const Record& before, const Record& after, const Contrast& contrast,
                 const report::Style& style) {
  report::Page page(style);
  page.line("- {} at {}, {}", before.host, before.time, word(before.verdict));
  page.line("+ {} at {}, {}", after.host, after.time, word(after.verdict));
  put_differences(page, "Results", contrast.results);
  put_differences(page, "Setup", contrast.setup);
  put_metrics(page, contrast.metrics);
  if (!contrast.any()) page.line("No differences in results, setup or figures beyond their noise.");
  return page.text();
}

std::string json(const Record& before, const Record& after, const Contrast& contrast) {
  auto differences = Json::array();
  const auto add = [&](const char* kind, const std::vector<Difference>& found) {
    for (const auto& entry : found) {
      differences.push_back({{"kind", kind},
                             {"what", entry.what},
                             {"device", text_or_null(entry.device)},
                             {"before", text_or_null(entry.before)},
                             {"after", text_or_null(entry.after)}});
    }
  };
  add("result", contrast.results);
  add("setup", contrast.setup);
  for (const auto& pair : contrast.metrics) {
    if (!pair.differs) continue;
    differences.push_back({{"kind", "metric"},
                           {"what", pair.before.id},
                           {"device", pair.before.device},
                           {"before", pair.before.value},
                           {"after", pair.after.value},
                           {"unit", pair.before.unit},
                           {"change", change_of(pair)}});
  }
  const auto heading = [](const Record& record) {
    return Json{{"host", record.host}, {"time", record.time}, {"verdict", word(record.verdict)}};
  };
  const Json whole{
      {"before", heading(before)}, {"after", heading(after)}, {"differences", differences}};
  return json_text(whole);
}

}  // namespace cudasmoke::compare
