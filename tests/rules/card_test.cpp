// The rules, on the record of a real, healthy card into which each fault is written.
#include <gmock/gmock.h>

#include <set>

#include "catalog/findings.hpp"
#include "record/json.hpp"
#include "rules/conclude.hpp"
#include "rules/install/causes.hpp"
#include "support/program.hpp"

namespace cudasmoke::rules {
namespace {

using Edit = std::function<void(Record&)>;

Record judged(const Edit& edit) {
  static const auto healthy =
      *record_from_json(test::read_file(CUDASMOKE_SOURCE_DIR "/tests/records/h200-bench.json"));
  auto record = healthy;
  edit(record);
  conclude(record);
  conclude(record);
  return record;
}

Health& health(Record& record) { return record.measurement.value().health.at(0); }

/// Scales the rates of the last GPU whose ids start with `prefix`, and edits their conditions.
Edit slow(
    const std::string& prefix, double share,
    const std::function<void(Conditions&)>& edit = [](Conditions&) {}) {
  return [=](Record& record) {
    for (auto& metric : record.metrics) {
      if (!metric.id.starts_with(prefix) || metric.device != record.facts.gpus->back().uuid)
        continue;
      metric.value *= metric.unit == "s" ? 1 / share : share;
      edit(metric.conditions);
    }
  };
}

Edit clocked(const std::string& prefix, double share, const Strings& reasons) {
  return slow(prefix, share, [=](Conditions& state) {
    state.clock_hz = share * state.clock_hz.value();
    state.clock_reasons = reasons;
  });
}

Edit linked(PcieLink link, double share) {
  return slow("link.", share, [=](Conditions& state) { state.link = link; });
}

Edit with(const Edit& first, const Edit& second) {
  return [=](Record& record) {
    first(record);
    second(record);
  };
}

Edit named(const std::string& name) {
  return [=](Record& record) { record.facts.gpus->front().name = name; };
}

Edit variable_set(const std::string& name, const std::string& value) {
  return [=](Record& record) { (*record.facts.environment)[name] = value; };
}

Edit screened(double slowest_ratio) {
  return [=](Record& record) {
    record.measurement.value().screenings = {
        {health(record).device, 132, 17, "fp32", slowest_ratio}};
  };
}

Edit power_limits(double now, double usual) {
  return [=](Record& record) {
    health(record).power_limit_watts = now;
    health(record).default_power_limit_watts = usual;
  };
}

void eight_gpus(Record& record) {
  const auto first = record;
  for (int index = 1; index < 8; ++index) {
    auto& gpu = record.facts.gpus->emplace_back(first.facts.gpus->front());
    gpu.index = index;
    gpu.uuid += std::to_string(index);
    for (const auto& metric : first.metrics) record.metrics.emplace_back(metric).device = gpu.uuid;
    record.measurement.value()
        .health.emplace_back(first.measurement.value().health.front())
        .device = gpu.uuid;
  }
}

Edit ended(FailureKind kind, int code) {
  return [=](Record& record) {
    fail(record.measurement.value().cases.at(0),
         {.kind = kind, .library = "libcuda.so.1", .code = code});
  };
}

void sinking_burn(Record& record) {
  auto metric =
      *first_where(record.metrics, [](const Metric& one) { return one.id == "gemm.fp16"; });
  metric.id = "burn.tensor";
  record.metrics = {metric};
  for (int i = 0; i < 12; ++i) {
    record.measurement.value().timeline.push_back(
        {metric.id, metric.device, 1.0 * i, metric.value * (i < 8 ? 1 : 0.4)});
  }
}

struct Scenario {
  const char* name;
  Edit edit;
  Verdict verdict;
  Strings findings;  ///< each "severity code"
};

std::vector<Scenario> speed_scenarios() {
  using enum Verdict;
  return {
      {"healthy", [](Record&) {}, passed, {}},
      {"eight healthy", with(eight_gpus, slow("gemm.fp16", 0.9)), passed, {}},
      {"a third of its speed", slow("", 0.33), failed, {"error gpu-slow", "warning link-slow"}},
      {"half the tensor rate", slow("gemm.bf16", 0.5), failed, {"error gpu-slow"}},
      {"slow memory", slow("memory.read", 0.7), failed, {"error gpu-slow"}},
      {"one slow of eight",
       with(eight_gpus, slow("fma.", 0.82)),
       failed,
       {"error gpu-slower-than-peers"}},
      {"hot",
       clocked("gemm.", 0.4, {"hardware-slowdown", "hardware-thermal"}),
       failed,
       {"error thermal-throttling"}},
      {"warm",
       with(
           [](Record& r) {
             for (auto& metric : r.metrics) metric.conditions.temperature_celsius = 86;
           },
           clocked("fma.", 0.95, {"software-thermal"})),
       passed,
       {"warning thermal-throttling"}},
      {"on battery",
       clocked("fma.", 0.95, {"software-thermal"}),
       passed,
       {"warning power-throttling"}},
      {"one odd reading", clocked("fma.fp32", 1, {"hardware-slowdown"}), passed, {}},
      {"braked",
       clocked("fma.", 0.25, {"hardware-slowdown", "power-brake"}),
       failed,
       {"error power-throttling"}},
      {"starved", clocked("fma.", 0.33, {"power-cap"}), failed, {"error power-throttling"}},
      {"small card at its limit",
       with(power_limits(70, 70), clocked("fma.", 0.45, {"power-cap"})),
       passed,
       {}},
      {"limit lowered a little", power_limits(650, 700), passed, {"note power-throttling"}},
      {"limit lowered far",
       with(power_limits(300, 700), clocked("gemm.", 0.55, {"power-cap"})),
       failed,
       {"error power-throttling"}},
      {"clocks locked",
       clocked("fma.", 0.6, {"application-clocks"}),
       failed,
       {"error clocks-lowered"}},
      {"memory clock locked",
       slow("memory.", 0.5, [](Conditions& state) { state.memory_clock_hz = 1.2e9; }),
       failed,
       {"error clocks-lowered"}},
      {"tf32 off",
       with(variable_set("NVIDIA_TF32_OVERRIDE", "0"), slow("gemm.tf32", 0.14)),
       failed,
       {"error slowed-by-variable"}},
      {"tf32 forced", variable_set("NVIDIA_TF32_OVERRIDE", "1"), passed, {}},
      {"blocking, on eight",
       with(eight_gpus, variable_set("CUDA_LAUNCH_BLOCKING", "1")),
       passed,
       {"warning slowed-by-variable"}},
      {"not blocking", variable_set("CUDA_LAUNCH_BLOCKING", "0"), passed, {}},
      {"part of the GPU",
       with(variable_set("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "50"), slow("fma.", 0.5)),
       failed,
       {"error slowed-by-variable"}},
      {"emulated", slow("conv.5x5.cudnn", 1e-4), failed, {"error no-gain-over-cpu"}},
      {"cut-down model",
       with(named("NVIDIA H20"), slow("gemm.fp16", 0.2)),
       passed,
       {"note peak-uncertain"}},
      {"unknown model, slow",
       with(named("NVIDIA X1"), slow("fma.fp32", 0.33)),
       failed,
       {"error gpu-slow"}},
      {"MIG",
       with([](Record& record) { health(record).mig = true; }, slow("memory.", 0.14)),
       passed,
       {"note peak-uncertain"}},
      {"sinking", sinking_burn, failed, {"error rate-falling"}},
  };
}

std::vector<Scenario> other_scenarios() {
  using enum Verdict;
  const auto shared = slow("", 0.45, [](Conditions& state) { state.time_taken_by_others = 0.5; });
  return {
      {"x4", linked({5, 4}, 0.25), failed, {"error link-degraded"}},
      {"x8", linked({5, 8}, 0.5), failed, {"error link-degraded"}},
      {"an older slot", linked({4, 16}, 0.5), passed, {"warning link-degraded"}},
      {"one older link of eight",
       with(eight_gpus, linked({4, 16}, 0.5)),
       failed,
       {"error link-degraded"}},
      {"NVLink to the CPU", linked({4, 1}, 7), passed, {}},
      {"idle link",
       slow("fma.", 1,
            [](Conditions& state) {
              state.link = {1, 16};
            }),
       passed,
       {}},
      {"shared", shared, inconclusive, {"warning gpu-busy"}},
      {"shared and wrong",
       with(shared, ended(FailureKind::wrong_result, 0)),
       failed,
       {"error wrong-result", "warning gpu-busy"}},
      {"memory taken", ended(FailureKind::call, 2), inconclusive, {"warning gpu-busy"}},
      {"illegal address", ended(FailureKind::call, 700), failed, {"error benchmark-failed"}},
      {"old corrected errors",
       [](Record& r) { health(r).before.ecc_corrected = health(r).after.ecc_corrected = 3; },
       passed,
       {"note ecc-errors"}},
      {"new corrected errors",
       [](Record& r) { health(r).after.ecc_corrected = 3; },
       passed,
       {"warning ecc-errors"}},
      {"lost data",
       [](Record& r) { health(r).after.ecc_uncorrected = 1; },
       failed,
       {"error ecc-errors"}},
      {"repair pending",
       [](Record& r) { health(r).after.repair_pending = true; },
       failed,
       {"error row-remapping"}},
      {"repair failed",
       [](Record& r) { health(r).after.remap_failed = true; },
       failed,
       {"error row-remapping"}},
      {"replays",
       [](Record& r) { health(r).after.pcie_replays = 5000; },
       passed,
       {"warning link-errors"}},
  };
}

Edit raised(const std::vector<int>& xids) {
  return [=](Record& record) { health(record).xids = xids; };
}

/// Each line is an Xid of the first GPU, from its number on, unless it starts with a letter.
Edit logged(const Strings& texts) {
  return [=](Record& record) {
    record.facts.gpus->front().pci_address = "0000:3b:00.0";
    record.facts.kernel_log = Strings{};
    for (const auto& text : texts)
      record.facts.kernel_log->push_back(is_digit(text[0]) ? "NVRM: Xid (PCI:0000:3b:00): " + text
                                                           : text);
  };
}

/// Has NVML report on every GPU, and edits the last one's report.
Edit reported(const std::function<void(CardReport&)>& edit, const CardReport& usual = {}) {
  return [=](Record& record) {
    record.facts.nvml = Nvml{};
    for (const auto& gpu : *record.facts.gpus)
      record.facts.nvml->gpus.push_back({.uuid = gpu.uuid, .report = usual});
    edit(record.facts.nvml->gpus.back().report.value());
  };
}

Edit recovery(int action) {
  return reported([=](CardReport& it) { it.recovery_action = action; });
}

std::vector<Scenario> event_scenarios() {
  using enum Verdict;
  const std::string marked =
      "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)";
  const std::string timeout = "119, Timeout after 6s";
  return {
      {"a program's Xid", raised({31}), passed, {"warning xid-errors"}},
      {"a copy engine's Xid", raised({39}), passed, {"warning xid-errors"}},
      {"an Xid that needs a reset", raised({31, 109}), failed, {"error gpu-needs-reset"}},
      {"an unknown Xid", raised({999}), failed, {"error xid-errors"}},
      {"an old Xid", logged({"13, pid=7, Graphics Exception"}), passed, {"note xid-errors"}},
      {"reset unknown", logged({timeout}), passed, {"warning gpu-needs-reset"}},
      {"not reset",
       with(logged({timeout, marked}), recovery(1)),
       failed,
       {"error gpu-needs-reset"}},
      {"reset", with(logged({marked, timeout}), recovery(0)), passed, {"note xid-errors"}},
      {"never marked",
       with(logged({"109, CTX"}), recovery(0)),
       passed,
       {"warning gpu-needs-reset"}},
      {"driver loaded again",
       logged({timeout, "NVRM: loading NVIDIA UNIX"}),
       passed,
       {"note xid-errors"}},
      {"logged, and still failing",
       with(logged({timeout}), ended(FailureKind::call, 999)),
       failed,
       {"error gpu-needs-reset"}},
      {"another job's GPU",
       with(logged({"NVRM: Xid (PCI:0000:99:00): 119, x"}),
            variable_set("CUDA_VISIBLE_DEVICES", "0")),
       passed,
       {}},
      {"a fatal link", logged({"149, NETIR Fatal XC0"}), passed, {"warning nvlink-degraded"}},
      {"the Xid of an ECC error",
       with(raised({48}), [](Record& r) { health(r).after.ecc_uncorrected = 1; }),
       failed,
       {"error ecc-errors"}},
  };
}

Edit in_slot(PcieLink slot) {
  return [=](Record& record) {
    record.facts.pci = std::vector<PciDevice>{
        {.address = record.facts.gpus->front().pci_address, .driver = "nvidia", .slot = slot}};
  };
}

void with_gddr(Record& record) {
  auto& attributes = record.facts.gpus->front().attributes;
  attributes["global_memory_bus_width"] /= 16;
  attributes["memory_clock_rate"] *= 16;
}

void with_narrow_bus(Record& record) {
  auto& attributes = record.facts.gpus->front().attributes;
  attributes["memory_clock_rate"] *= attributes["global_memory_bus_width"] / 128;
  attributes["global_memory_bus_width"] = 128;
}

std::vector<Scenario> small_card_scenarios() {
  using enum Verdict;
  const auto small = with(with_narrow_bus, in_slot({5, 16}));
  const auto x8 = linked({5, 8}, 0.5);
  return {
      {"a small card at x8", with(small, x8), passed, {}},
      {"a small card at x4", with(small, linked({5, 4}, 0.25)), passed, {"warning link-degraded"}},
      {"a small card at x2", with(small, linked({5, 2}, 0.125)), failed, {"error link-degraded"}},
      {"a small card with an older x16",
       with(small, linked({4, 16}, 0.5)),
       passed,
       {"warning link-degraded"}},
      {"a small card at x8 among seven at x16",
       with(small, with(eight_gpus, x8)),
       failed,
       {"error link-degraded"}},
      {"a large card at x8",
       with(with_gddr, with(in_slot({5, 16}), x8)),
       passed,
       {"warning link-degraded"}},
  };
}

std::vector<Scenario> nvlink_scenarios() {
  using enum Verdict;
  const auto up = [](int links) { return [=](CardReport& it) { it.nvlinks_up = links; }; };
  const CardReport on_switch{.nvlinks = 18, .nvlinks_up = 18, .fabric = FabricState::completed};
  const CardReport bridged{.nvlinks = 4, .nvlinks_up = 4};
  const CardReport part_of_mesh{
      .nvlinks = 6, .nvlinks_up = 5, .virtualisation = Virtualisation::passthrough};
  return {
      {"a link to the switch down", reported(up(17), on_switch), failed, {"error nvlink-degraded"}},
      {"a guest without links", reported(up(0), on_switch), passed, {}},
      {"all links of one down",
       with(eight_gpus, reported(up(0), on_switch)),
       failed,
       {"error nvlink-degraded"}},
      {"a card without a bridge",
       with(with(eight_gpus,
                 [](Record& r) {
                   for (auto& gpu : *r.facts.gpus) gpu.name = "NVIDIA H200 NVL";
                 }),
            reported(up(0), bridged)),
       passed,
       {}},
      {"a module without links",
       with(eight_gpus, reported(up(0), bridged)),
       failed,
       {"error nvlink-degraded"}},
      {"a loose bridge",
       with(eight_gpus, reported(up(2), bridged)),
       failed,
       {"error nvlink-degraded"}},
      {"a part of a mesh", with(eight_gpus, reported(up(4), part_of_mesh)), passed, {}},
      {"links recovering",
       with([](Record& r) { health(r).before.nvlink_recoveries = 0; },
            reported([](CardReport& it) { it.counters.nvlink_recoveries = 2; })),
       passed,
       {"warning nvlink-degraded"}},
      {"fabric failed",
       reported([](CardReport& it) { it.fabric_status = 3; }, on_switch),
       failed,
       {"error fabric-not-ready"}},
  };
}

std::vector<Scenario> report_scenarios() {
  using enum Verdict;
  const auto x4 = linked({5, 4}, 0.25);
  return {
      {"NVML hangs",
       [](Record& record) { record.facts.nvml = Fact<Nvml>::unreadable("nvmlInit_v2 timed out"); },
       Verdict::inconclusive,
       {"warning health-unread"}},
      {"no NVML",
       [](Record& record) { record.facts.nvml = Fact<Nvml>::absent(); },
       Verdict::passed,
       {}},
      {"a x4 slot", with(in_slot({5, 4}), x4), passed, {"note link-degraded"}},
      {"x4 in a x16 slot",
       with(with_gddr, with(in_slot({5, 16}), x4)),
       failed,
       {"error link-degraded"}},
      {"x4 in an unknown slot", with(with_gddr, x4), passed, {"note link-degraded"}},
      {"x4 among seven at x16",
       with(with_gddr, with(eight_gpus, x4)),
       failed,
       {"error link-degraded"}},
      {"chip to chip", with(reported([](CardReport& it) { it.c2c = true; }), x4), passed, {}},
      {"infoROM",
       reported([](CardReport& it) { it.inforom_corrupt = true; }),
       failed,
       {"error inforom-corrupt"}},
      {"repaired long ago",
       reported([](CardReport& it) {
         it.counters.rows_remapped_uncorrected = it.lifetime_ecc_uncorrected = 7;
       }),
       passed,
       {"note ecc-errors", "note row-remapping"}},
      {"SRAM under its threshold",
       reported([](CardReport& it) { it.lifetime_sram_uncorrected = 7; },
                {.sram_threshold_exceeded = false}),
       passed,
       {}},
      {"SRAM without a threshold",
       reported([](CardReport& it) { it.lifetime_sram_uncorrected = 5; }),
       failed,
       {"error ecc-errors"}},
      {"too many pages retired",
       reported([](CardReport& it) { it.counters.pages_retired_uncorrected = 63; }),
       failed,
       {"error row-remapping"}},
      {"braked earlier",
       reported([](CardReport& it) { it.counters.brake_ns = 5; }),
       passed,
       {"note power-throttling"}},
      {"a Jetson's power mode",
       with([](Record& r) { r.facts.system->jetson = true; }, clocked("fma.", 0.4, {})),
       passed,
       {"note clocks-lowered"}},
      {"wrong between GPUs",
       with(eight_gpus,
            [](Record& r) {
              auto& copy =
                  r.measurement.value().cases.emplace_back(Stage{"peer.copy", r.devices().at(0)});
              fail(copy, {.kind = FailureKind::wrong_result});
            }),
       failed,
       {"error peer-copy-corrupt"}},
  };
}

std::vector<Scenario> screen_scenarios() {
  return {
      {"one multiprocessor is slow",
       screened(1.4),
       Verdict::passed,
       {"warning multiprocessor-slow"}},
      {"the multiprocessors differ a little", screened(1.1), Verdict::passed, {}},
  };
}

TEST(Rules, EachScenarioGivesItsFindingsAndEachPageHasAScenario) {
  std::vector<Code> card_codes;
  for (const auto& page : catalogue()) {
    if (page.subject == Subject::speed || page.subject == Subject::hardware)
      card_codes.push_back(page.code);
  }
  std::set<Code> seen;
  for (const auto& table :
       {speed_scenarios(), other_scenarios(), event_scenarios(), report_scenarios(),
        nvlink_scenarios(), screen_scenarios(), small_card_scenarios()}) {
    for (const auto& scenario : table) {
      SCOPED_TRACE(scenario.name);
      const auto record = judged(scenario.edit);
      Strings findings;
      for (const auto& finding : record.findings) {
        // The check's own notes about the recorded machine.
        if (finding.severity == Severity::note && !contains(card_codes, finding.code)) continue;
        findings.push_back(word(finding.severity) + " " + word(finding.code));
        seen.insert(finding.code);
        EXPECT_NE(finding.fix.text, "");
      }
      EXPECT_EQ(findings, scenario.findings);
      EXPECT_EQ(record.verdict, scenario.verdict);
    }
  }
  EXPECT_THAT(seen, testing::IsSupersetOf(card_codes));
}

TEST(Rules, OnlyTheSlowGpuOfEightIsNamed) {
  const auto record = judged(with(eight_gpus, slow("memory.read", 0.8)));
  EXPECT_THAT(record.findings.at(0).devices, testing::ElementsAre(record.facts.gpus->at(7).uuid));
  EXPECT_THAT(evidence_lines(record.findings.at(0)),
              testing::Contains(testing::HasSubstr("like GPUs reach")));
}

TEST(Rules, TheRecordedPeakIsNotTrusted) {
  const auto record = judged(with(slow("fma.fp32", 0.3), [](Record& edited) {
    for (auto& metric : edited.metrics) metric.peak = metric.value;
  }));
  EXPECT_EQ(record.verdict, Verdict::failed);
}

}  // namespace
}  // namespace cudasmoke::rules
