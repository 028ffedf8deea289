#include <fmt/format.h>

#include "trace/trace.hpp"

namespace cudasmoke::trace {
namespace {

constexpr auto trace_pages = std::to_array<diagnose::Page>({
    {"trace-incomplete", "Part of the command could not be traced",
     "The driver loads the tracer into each process that starts CUDA with the variables that "
     "`trace` sets, and the tracer counts kernels through CUPTI. A process that has lost those "
     "variables, has no CUPTI, runs a profiler of its own or is killed may have run kernels that "
     "were not counted.\n\n"
     "If no kernel was seen, the trace is inconclusive. If some were, the counts are a lower "
     "bound. Put `cudasmoke trace --` inside docker, ssh, srun or sudo, not before them."},
    {"command-failed", "The traced command failed",
     "It exited with a status other than 0, or a signal ended it. `trace` exits with that status, "
     "and reports the kernels that ran until then.\n\n"
     "`cudasmoke explain -` reads the command's output for known CUDA errors."},
});

void add_obstacle(const Trace& trace, Finding& finding) {
  if (!trace.obstacle) return;
  const auto& cause = *trace.obstacle;
  finding.evidence.push_back(fmt::format("cause: {}: {}", cause.code, cause.summary));
  // What was tried with the fix is our device stage, not the command.
  finding.fix = {.text = cause.fix.text, .commands = cause.fix.commands};
}

Finding command_failed(const Trace& trace) {
  const process::Ending ending{.signal = trace.signal, .status = trace.status};
  Finding finding{
      .code = "command-failed",
      .summary = trace.program + " " + ending.describe(),
      .evidence = {trace.devices.empty() ? "kernels: none was seen" : "kernels: some had run"},
      .fix = {.text = "If it printed a CUDA error, give that to `cudasmoke explain`."}};
  add_obstacle(trace, finding);
  return finding;
}

Finding cpu_fallback(const Trace& trace) {
  Finding finding{.code = "cpu-fallback", .summary = trace.program + " ran no kernel on any GPU"};
  if (trace.cuda_processes > 0) {
    finding.evidence = {"driver: it was asked to start, and given no kernel"};
  } else {
    finding.evidence = {"driver: neither the command nor any child started it"};
  }
  finding.fix.text =
      "A GPU can be reached here, so the program chose the CPU or was built without CUDA. Look at "
      "its device setting, and check its libraries with `cudasmoke --python INTERPRETER` or "
      "`cudasmoke --program FILE`.";
  add_obstacle(trace, finding);
  return finding;
}

Finding incomplete(const Trace& trace) {
  Finding finding{.code = "trace-incomplete",
                  .severity = trace.devices.empty() ? Severity::warning : Severity::note,
                  .summary = trace.devices.empty()
                                 ? "no kernel was seen, but not everything could be traced"
                                 : "more kernels may have run than were counted"};
  Strings advice;
  for (const auto& gap : trace.gaps) {
    if (finding.evidence.size() == 8) break;
    finding.evidence.push_back(fmt::format("missed: {} {}", gap.program, gap.reason));
    add_once(advice, gap.advice);
  }
  finding.fix.text = join(advice, " ");
  return finding;
}

std::vector<Stage> stages_of(const Trace& trace, const Record& record) {
  std::vector<Stage> stages;
  for (const auto& total : trace.devices) {
    auto& stage = stages.emplace_back(Stage{.name = "trace",
                                            .device = total.device,
                                            .status = Status::passed,
                                            .work = trace.program,
                                            .libraries = trace.libraries,
                                            .duration_ns = total.duration_ns});
    for (const auto& kernel : trace.top_kernels) {
      if (kernel.device != total.device) continue;
      stage.kernels.push_back({kernel.name, kernel.device, kernel.duration_ns});
    }
  }
  if (stages.empty()) {
    stages.push_back(
        {.name = "trace",
         .status = record.verdict == Verdict::failed ? Status::failed : Status::blocked,
         .reason = record.findings.front().summary,
         .libraries = trace.libraries});
  }
  return stages;
}

}  // namespace

void conclude(Record& record) {
  const auto& trace = *record.trace;
  auto& findings = record.findings;
  findings.clear();
  if (trace.status != 0 || trace.signal != 0) {
    findings.push_back(command_failed(trace));
  } else if (trace.devices.empty() && trace.gaps.empty()) {
    findings.push_back(cpu_fallback(trace));
  }
  record.verdict = !findings.empty()       ? Verdict::failed
                   : trace.devices.empty() ? Verdict::inconclusive
                                           : Verdict::passed;
  if (!trace.gaps.empty()) findings.push_back(incomplete(trace));
  record.stages = stages_of(trace, record);
}

std::span<const diagnose::Page> pages() { return trace_pages; }

}  // namespace cudasmoke::trace
