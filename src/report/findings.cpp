#include "report/findings.hpp"

#include "report/phrases.hpp"

namespace cudasmoke::report {
namespace {

constexpr std::size_t label_width = 10;

std::string margin(std::string_view label) { return fmt::format("  {:<{}} ", label, label_width); }

void put_evidence(Page& page, const std::string& evidence) {
  const auto colon = evidence.find(": ");
  const bool labelled = colon <= 2 * label_width;
  auto label = labelled ? evidence.substr(0, colon) : "";
  for (const auto& row : lines(labelled ? evidence.substr(colon + 2) : evidence)) {
    page.line("{}{}", margin(std::exchange(label, "")), row);
  }
}

}  // namespace

void put_finding(Page& page, const Record& record, const Finding& finding) {
  constexpr std::array tones{Tone::bad, Tone::caution, Tone::strong};
  page.gap();
  page.put(fmt::format("{}[{}]", word(finding.severity), finding.code),
           tones.at(static_cast<std::size_t>(finding.severity)))
      .put(": ")
      .put(finding.summary, Tone::strong)
      .end_line();
  if (!finding.devices.empty() && record.devices().size() > 1) {
    Strings labels;
    for (const auto& uuid : finding.devices) labels.push_back(gpu_label(record, uuid));
    page.paragraph(margin("on"), listed(labels));
  }
  for (const auto& evidence : finding.evidence) put_evidence(page, evidence);
  const auto& fix = finding.fix;
  if (!fix.text.empty()) page.paragraph(margin("fix"), fix.text);
  // Never wrapped, so that they can be copied.
  for (const auto& command : fix.commands) {
    page.put(margin("") + "  ").put(command, Tone::strong).end_line();
  }
  if (!fix.commands.empty()) {
    page.put(margin("")).put(trial_text(fix), fix.verified ? Tone::good : Tone::plain).end_line();
  }
}

void put_verdict(Page& page, const Record& record, const std::string& reason) {
  constexpr std::array tones{Tone::good, Tone::bad, Tone::caution};
  page.put(word(record.verdict), tones.at(static_cast<std::size_t>(record.verdict)))
      .line(": {} ({})", reason, duration_text(record.duration_ns));
}

void put_conclusion(Page& page, const Record& record) {
  bool any = false;
  for (const auto& finding : record.findings) {
    if (finding.severity == Severity::note && !page.verbose()) continue;
    put_finding(page, record, finding);
    any = true;
  }
  if (any) page.gap();
  put_verdict(page, record, verdict_reason(record));
}

}  // namespace cudasmoke::report
