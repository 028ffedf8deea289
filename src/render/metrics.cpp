#include "render/metrics.hpp"

#include <set>

#include "render/findings.hpp"
#include "render/phrases.hpp"

namespace cudasmoke::render {
namespace {

std::string against_text(const Record& record, const Metric& metric) {
  if (metric.peak && *metric.peak > 0) {
    return fmt::format("{:.0f}% of {}{}", 100 * metric.value / *metric.peak,
                       quantity(*metric.peak, metric.unit), metric.peak_doubt.empty() ? "" : "?");
  }
  const std::string twin(benchmark_of(metric.id).cpu_twin);
  const auto* cpu = metric_of(record, {.name = twin, .device = metric.device});
  if (twin.empty() || cpu == nullptr || !(metric.value > 0)) return "";
  return fmt::format("{:.0f}x one CPU core", cpu->value / metric.value);
}

Mark case_mark(const Stage& outcome, const Metric* metric) {
  if (outcome.status == Status::skipped) return {"skip", Tone::plain};
  if (outcome.status != Status::passed) return mark_of(outcome.status);
  if (metric == nullptr) return mark_of(Status::failed);
  if (metric->rating == Rating::slow) return {"SLOW", Tone::bad};
  if (metric->rating == Rating::disturbed) return {"busy", Tone::caution};
  if (metric->rating == Rating::uncertain) return {"low?", Tone::caution};
  return mark_of(Status::passed);
}

/// Every window when verbose; otherwise a few, evenly apart, and each with a wrong result.
void put_timeline(TerminalText& out, const Measurement& measurement, const Stage& outcome) {
  auto windows = measurement.timeline;
  std::erase_if(windows, [&](const BurnWindow& window) {
    return window.id != outcome.name || window.device != outcome.device;
  });
  const auto unit = symbol_of(benchmark_of(outcome.name, symbol_of(Unit::flops)).unit);
  constexpr std::size_t most_shown = 5;
  const auto stride = out.verbose() ? 1 : (windows.size() + most_shown - 1) / most_shown;
  std::size_t faulty = 0;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const auto& window = windows[i];
    const bool early_fault = window.wrong_words != 0 && faulty++ < most_shown;
    if ((windows.size() - 1 - i) % stride != 0 && !early_fault) continue;
    const auto& reasons = window.conditions.clock_reasons;
    out.line("{:8}{:>18.1f} s {:>13}  {} wrong  {}{}", "", window.end_seconds,
             quantity(window.value, unit), window.wrong_words, readings_text(window.conditions),
             reasons.empty() ? "" : ", " + join(reasons, ", "));
  }
}

void put_repeats(TerminalText& out, const Record& record, const Metric& metric) {
  if (!record.measurement) return;
  for (const auto& repeat : record.measurement->repeats) {
    if (repeat.id != metric.id || repeat.device != metric.device) continue;
    Strings values;
    for (const double value : repeat.values) values.push_back(quantity(value, metric.unit));
    out.paragraph(std::string(29, ' '),
                  "it was in doubt, so this is the median of " + listed(values));
  }
}

void put_case(TerminalText& out, const Record& record, const Stage& outcome) {
  const auto* metric = metric_of(record, outcome);
  out.put("  ").put(case_mark(outcome, metric), 6).put(fmt::format("{:<21}", outcome.name));
  if (outcome.status != Status::passed || metric == nullptr) {
    out.line("{}", outcome.reason);
  } else {
    const auto cells = metric_cells(record, outcome, *metric);
    out.line("{:>13}  {:<21}{:>9}  {}", cells[0], cells[1], cells[2], cells[3]);
    // A figure over all GPUs means little without how many there were.
    const auto row = benchmark_of(outcome.name);
    if (out.verbose() || row.burn > 0 || row.resource == Resource::node)
      out.line("{:29}{}", "", outcome.work);
    put_repeats(out, record, *metric);
  }
  if (record.measurement) put_timeline(out, *record.measurement, outcome);
}

std::string health_text(const Health& health, bool verbose) {
  if (!health.unreadable.empty())
    return "sensors and error counters not read: " + health.unreadable;
  Strings parts;
  bool any = !health.xids.empty();
  const auto add = [&](const char* name, std::optional<std::uint64_t> ErrorCounters::*counter) {
    const auto& before = health.before.*counter;
    const auto& after = health.after.*counter;
    if (!before || !after) return;
    any = any || *after != 0;
    parts.push_back(fmt::format("{} {}{}", name, *after,
                                *after > *before ? fmt::format(" (+{})", *after - *before) : ""));
  };
  add("ECC corrected", &ErrorCounters::ecc_corrected);
  add("uncorrected", &ErrorCounters::ecc_uncorrected);
  add("rows remapped", &ErrorCounters::rows_remapped_corrected);
  add("after data loss", &ErrorCounters::rows_remapped_uncorrected);
  add("PCIe replays", &ErrorCounters::pcie_replays);
  if (health.xids_watched) parts.push_back(fmt::format("Xids {}", health.xids.size()));
  if (parts.empty()) return "this GPU keeps no error counters";
  return any || verbose ? "error counters: " + join(parts, ", ") : "the GPU has counted no errors";
}

}  // namespace

const Metric* metric_of(const Record& record, const Stage& outcome) {
  return first_where(record.metrics, [&](const Metric& metric) {
    return metric.id == outcome.name && metric.device == outcome.device;
  });
}

std::vector<Stage> measured_cases(const Record& record, std::optional<std::string_view> device) {
  std::vector<Stage> cases;
  std::set<std::pair<std::string_view, std::string_view>> listed;
  if (record.measurement) {
    for (const auto& outcome : record.measurement->cases) {
      if (device && outcome.device != *device) continue;
      cases.push_back(outcome);
      listed.emplace(outcome.name, outcome.device);
    }
  }
  for (const auto& metric : record.metrics) {
    if ((!device || metric.device == *device) && listed.emplace(metric.id, metric.device).second)
      cases.push_back({.name = metric.id, .device = metric.device, .status = Status::passed});
  }
  return cases;
}

Strings metric_cells(const Record& record, const Stage& outcome, const Metric& metric) {
  const auto& state = metric.conditions;
  const auto resource = benchmark_of(metric.id).resource;
  return {quantity(metric.value, metric.unit), against_text(record, metric),
          fmt::format("+-{:.1f}%", 100 * metric.noise),
          resource == Resource::link && state.link ? link_text(state.link)
          : resource == Resource::cpu              ? ""
                                                   : readings_text(state),
          outcome.work};
}

void put_measurement(TerminalText& out, const Record& record, const std::string& uuid) {
  Strings blocked;
  std::map<std::string, Strings> cut_short;
  if (first_where(record.metrics, [&](const Metric& it) { return it.device == uuid; }))
    out.line("{:8}{:<21}{:>13}  {:<21}{:>9}  {}", "", "benchmark", "result", "of its peak", "noise",
             "state meanwhile");
  for (const auto& outcome : measured_cases(record, uuid)) {
    if (outcome.status == Status::blocked && !out.verbose()) {
      blocked.push_back(outcome.name);
    } else if ((outcome.reason == left_to_a_job || outcome.reason == stopped_by_signal) &&
               benchmark_of(outcome.name).burn == 0 && !out.verbose()) {
      cut_short[outcome.reason].push_back(outcome.name);
    } else {
      put_case(out, record, outcome);
    }
  }
  const auto put_many = [&](Status status, const Strings& ids, const std::string& fate) {
    out.put("  ").put(mark_of(status), 6);
    out.line("{} {}", ids.size() > 3 ? fmt::format("{} cases", ids.size()) : listed(ids), fate);
  };
  if (!blocked.empty()) put_many(Status::blocked, blocked, "blocked by the failure above");
  for (const auto& [reason, ids] : cut_short) put_many(Status::skipped, ids, "not run: " + reason);
  if (!record.measurement) return;
  for (const auto& health : record.measurement->health) {
    if (health.device == uuid) out.paragraph("        ", health_text(health, out.verbose()));
  }
}

std::string measurement_verdict_reason(const Record& record) {
  const auto cases = measured_cases(record);
  const auto passed = std::ranges::count(cases, Status::passed, &Stage::status);
  const auto gpus = record.devices().size();
  auto measured =
      fmt::format("{}{} of {} cases measured",
                  record.interrupted ? "stopped by a signal with " : "", passed, cases.size());
  if (record.verdict == Verdict::failed) return measured;
  if (record.verdict == Verdict::passed) {
    return measured + " on " + counted(gpus, "GPU") +
           (passed == std::ssize(cases) ? "" : "; the rest were skipped");
  }
  const bool busy = std::ranges::count(record.findings, Code::gpu_busy, &Finding::code) != 0;
  return busy && !record.interrupted ? "a GPU is in use" : measured;
}

}  // namespace cudasmoke::render
