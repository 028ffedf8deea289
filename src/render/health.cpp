#include "render/health.hpp"

#include "catalog/findings.hpp"
#include "render/findings.hpp"

namespace cudasmoke::render {
namespace {

struct HealthItem {
  const char* name;
  std::string value;  ///< empty if the card does not give it
};

std::string counts_text(const Count& corrected, const Count& uncorrected) {
  if (!corrected || !uncorrected) return "";
  return fmt::format("{} corrected, {} uncorrected", *corrected, *uncorrected);
}

template <class T, class Describe>
std::string if_read(const std::optional<T>& reading, Describe describe) {
  return reading ? std::string(describe(*reading)) : "";
}

std::vector<HealthItem> health_items(const CardReport& report) {
  const auto& counters = report.counters;
  const auto as_word = [](auto value) { return word(value); };
  return {
      {"memory errors", counts_text(counters.ecc_corrected, counters.ecc_uncorrected)},
      {"memory repairs",
       counts_text(counters.rows_remapped_corrected, counters.rows_remapped_uncorrected) +
           counts_text(counters.pages_retired_corrected, counters.pages_retired_uncorrected)},
      {"reset state",
       if_read(report.recovery_action, [](int n) { return n == 0 ? "none needed" : "needed"; })},
      {"infoROM",
       if_read(report.inforom_corrupt, [](bool bad) { return bad ? "corrupt" : "sound"; })},
      {"PCIe link", report.link ? link_text(report.link) : ""},
      {"NVLink",
       report.nvlinks == 0 ? "" : fmt::format("{} of {} up", report.nvlinks_up, report.nvlinks)},
      {"lifetime ECC", counts_text(report.lifetime_ecc_corrected, report.lifetime_ecc_uncorrected)},
      {"SRAM threshold", if_read(report.sram_threshold_exceeded,
                                 [](bool over) { return over ? "exceeded" : "not reached"; })},
      {"power brake", if_read(counters.brake_ns,
                              [](auto ns) { return fmt::format("{} ms in all", ns / 1'000'000); })},
      {"fabric", if_read(report.fabric, as_word)},
      {"virtualisation", if_read(report.virtualisation, as_word)},
      {"C2C", if_read(report.c2c, [](bool on) { return on ? "on" : "off"; })}};
}

Mark health_mark(const Record& record, const std::string& uuid) {
  auto worst = Severity::note;
  for (const auto& finding : record.findings) {
    const bool of_card = explanation_of(finding.code).subject == Subject::hardware ||
                         finding.code == Code::power_throttling ||
                         finding.code == Code::thermal_throttling;
    if (of_card && (finding.devices.empty() || contains(finding.devices, uuid)))
      worst = std::min(worst, finding.severity);
  }
  if (worst == Severity::warning) return {"warn", Tone::caution};
  return mark_of(worst == Severity::error ? Status::failed : Status::passed);
}

}  // namespace

void put_health(TerminalText& out, const Record& record, const std::string& uuid,
                std::size_t width) {
  const auto& nvml = record.facts.nvml;
  const auto* const card = record.card(uuid);
  const bool asked =
      card != nullptr ? card->report.has_value() : nvml.reason() != Fact<Nvml>().reason();
  if (uuid.empty() || !asked) return;
  const auto start = [&](Mark mark) {
    out.put("  ").put(mark, 6).put(fmt::format("{:<{}}", "health", width));
  };
  if (card == nullptr || !card->report) {
    start(mark_of(Status::blocked));
    out.line("not read: {}", !nvml.reason().empty() ? nvml.reason()
                             : nvml                 ? "NVML does not answer for this GPU"
                                                    : "libnvidia-ml.so.1 was not found");
    return;
  }
  const auto items = health_items(*card->report);
  constexpr std::size_t main_items = 6;
  Strings read;
  for (const auto& [name, value] : std::span(items).first(main_items)) {
    if (!value.empty()) read.emplace_back(name);
  }
  if (record.facts.kernel_log) read.emplace_back("kernel log");
  start(health_mark(record, uuid));
  out.line("checked: {}{}",
           read.empty() ? "nothing, as this card reports nothing" : join(read, ", "),
           record.facts.kernel_log ? "" : "; not read: kernel log");
  if (!out.verbose()) return;
  for (const auto& [name, value] : items)
    out.line("{:16}{}: {}", "", name, value.empty() ? "not given" : value);
  if (!record.facts.kernel_log)
    out.line("{:16}kernel log: {}", "", record.facts.kernel_log.reason());
}

}  // namespace cudasmoke::render
