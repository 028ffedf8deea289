#include <fmt/format.h>

#include "catalog/frameworks.hpp"
#include "record/trace_timing.hpp"
#include "rules/core/merge.hpp"
#include "rules/subjects.hpp"
#include "rules/trace/idle_pattern.hpp"
#include "tables/slow_variables.hpp"

namespace cudasmoke::rules {
namespace {

constexpr double least_busy_share = 0.5;

/// GPUs with one pattern share a finding.
void add_idle(Record& record, const GpuUse& use, const TraceTiming& timing, Stretch working) {
  const auto& trace = record.trace.value();
  const auto pattern = idle_pattern(trace, use, timing, working);
  const Evidence share{record.label(use.device),
                       fmt::format("kernels ran for {} of the {} after start-up",
                                   seconds_text(use.busy.value_or(0) * timing.seconds(working)),
                                   seconds_text(timing.seconds(working))),
                       Evidence::particular};
  Finding finding{.code = Code::gpu_mostly_idle,
                  .severity = Severity::warning,
                  .summary = "the GPU was mostly idle: " + pattern.what,
                  .evidence = {share},
                  .fix = {pattern.next_step},
                  .devices = {use.device},
                  .key = pattern.key};
  append(finding.evidence, pattern.evidence);
  for (const auto& name : trace.frameworks_on_cpu) {
    finding.evidence.push_back(
        {"loaded", framework_titles({name}) + " without its CUDA part, so it used the CPU"});
  }
  merge(record.findings, {finding});
}

/// A GPU can be busy all the time with a small part of what it has.
void add_waste(Record& record, const GpuUse& use) {
  constexpr double most_plain_fp32 = 0.3;
  constexpr double least_filled = 0.25;
  double all = 0;
  double plain_fp32 = 0;
  double filled = 0;
  for (const auto& total : use.by_library) {
    all += seconds_of(total.duration_ns);
    plain_fp32 += seconds_of(total.plain_fp32_ns);
    // A collective is narrow by design.
    filled += seconds_of(total.library == "NCCL" ? total.duration_ns : total.filled_ns);
  }
  const auto add = [&](const char* key, const char* what, const std::string& seen,
                       const char* fix) {
    merge(record.findings,
          {Finding{.code = Code::gpu_underused,
                   .severity = Severity::note,
                   .summary = std::string("the GPU was busy, but ") + what,
                   .evidence = {{record.label(use.device), seen, Evidence::particular}},
                   .fix = {fix},
                   .devices = {use.device},
                   .key = key}});
  };
  const auto* const gpu = record.gpu(use.device);
  if (plain_fp32 > most_plain_fp32 * all && gpu != nullptr && gpu->capability >= Version{8, 0}) {
    add("fp32", "its fp32 products left the tensor cores idle",
        fmt::format("they took {:.0f}% of the kernels' time", 100 * plain_fp32 / all),
        "If ten bits of mantissa are enough, allow TF32 (in PyTorch, "
        "torch.set_float32_matmul_precision('high')), or compute in bf16.");
  }
  // Narrow kernels that run side by side fill the card together.
  const double busy = std::min(all, seconds_of(sum_of(use, {0, use.slices.size()}).kernel_ns));
  if (filled < least_filled * busy) {
    add("grids", "its kernels filled a small part of it",
        fmt::format("their grids had blocks for {:.0f}% of the multiprocessors",
                    100 * filled / busy),
        "Use larger batches or grids, run streams side by side, or share the card among several "
        "jobs.");
  }
}

/// The others that the job was meant to use, if one GPU did nine tenths of the work. A lone process
/// that leaves a machine's other GPUs alone was probably meant to.
Strings gpus_left_out(const Trace& trace, const GpuUse& busiest) {
  const bool meant_all = mentions(trace.visible_devices.value_or(""), ",");
  Strings others = meant_all ? trace.visible_gpus : Strings{};
  double total = 0;
  for (const auto& use : trace.uses) {
    add_once(others, use.device);
    total += use.busy.value_or(0);
  }
  std::erase(others, busiest.device);
  return busiest.busy > 0.9 * total ? others : Strings{};
}

void add_lopsided(Record& record, const GpuUse& busiest, const Strings& others) {
  Finding finding{
      .code = Code::gpu_mostly_idle,
      .severity = Severity::warning,
      .summary = fmt::format("one GPU of {} did nearly all the work", others.size() + 1),
      .fix = {"Start one process for each GPU, as torchrun does, and have each choose the GPU of "
              "its LOCAL_RANK. Or give the job only one GPU."},
      .devices = others};
  auto all = others;
  all.insert(all.begin(), busiest.device);
  for (const auto& uuid : all) {
    const auto* const use = record.trace.value().use_of(uuid);
    finding.evidence.push_back(
        {record.label(uuid), fmt::format("busy for {:.0f}% of the time",
                                         use != nullptr ? 100 * use->busy.value_or(0) : 0)});
  }
  record.findings.push_back(finding);
}

}  // namespace

void judge_use(Record& record) {
  const auto& trace = record.trace.value();
  const TraceTiming timing(trace);
  const auto working = timing.working();
  if (timing.seconds(working) < least_judged_seconds || trace.devices.empty() ||
      !std::ranges::all_of(trace.gaps, &TraceGap::brief)) {
    return;
  }
  const auto& busiest = *std::ranges::max_element(trace.uses, {}, &GpuUse::busy);
  const auto others = gpus_left_out(trace, busiest);
  if (!others.empty()) add_lopsided(record, busiest, others);
  for (const auto& use : trace.uses) {
    if (use.busy >= least_busy_share) {
      add_waste(record, use);
    } else if (!contains(others, use.device)) {
      add_idle(record, use, timing, working);
    }
  }
}

void judge_slow_variables(Record& record) {
  const auto& trace = record.trace.value();
  for (const auto& row : tables::slow_variables) {
    const std::string name(row.name);
    if (trace.devices.empty() || variable(trace.variables, name) != row.value) continue;
    record.findings.push_back(
        new_finding(Code::slowed_by_variable, Severity::warning,
                    fmt::format("{}={} {}", name, row.value, row.effect),
                    {"Unless you are debugging, unset it, also where the program sets it itself.",
                     {"unset " + name}}));
  }
}

}  // namespace cudasmoke::rules
