#include <fmt/format.h>

#include "catalog/linked_libraries.hpp"
#include "catalog/status_names.hpp"
#include "rules/install/diagnosis.hpp"
#include "rules/process/process.hpp"
#include "rules/subjects.hpp"

namespace cudasmoke::rules {
namespace {

std::string status_text(const FailedCall& failed) {
  const auto name = failed.call.starts_with("cuda") ? runtime_status_name(failed.status)
                                                    : driver_status_name(failed.status);
  return fmt::format("{} ({})", name.empty() ? "an error" : name, failed.status);
}

bool has_failed_with(const Trace& trace, const char* status) {
  return std::ranges::any_of(trace.failed_launches, [&](const FailedCall& it) {
    return runtime_status_name(it.status) == status;
  });
}

/// With `ptx_counts`, a file that the driver could compile for the GPU is not named.
void add_unfit_files(const Record& record, bool ptx_counts, Finding& finding) {
  Strings names;
  const Gpu* first = nullptr;
  for (const auto& file : record.trace.value().unfit) {
    const auto* const gpu = first_where(record.facts.gpus.or_empty(), [&](const Gpu& one) {
      return one.capability && std::ranges::none_of(file.gpu_code, [&](const GpuCode& code) {
               return (ptx_counts || !code.ptx) && suits(code, one.capability);
             });
    });
    if (gpu == nullptr || is_of_cuda_world(file.path)) continue;
    if (first == nullptr) first = gpu;
    Strings held;
    for (const auto& code : file.gpu_code)
      add_once(held, architecture_name(code.capability, code.ptx ? "compute_" : "sm_"));
    finding.evidence.push_back({"found", fmt::format("{} in {}", listed(held), file.path)});
    names.push_back(name_of(file.path));
  }
  if (first == nullptr) return;
  finding.summary = fmt::format("{} {} no {}code for the {}, which is {}", listed(names),
                                names.size() == 1 ? "has" : "have", ptx_counts ? "" : "machine ",
                                first->name, architecture_name(first->capability));
  finding.fix.text = fmt::format(
      "Build it again with nvcc -arch={} (for an extension of PyTorch, with "
      "TORCH_CUDA_ARCH_LIST={}), or install a build for this GPU.",
      architecture_name(first->capability), first->capability.text());
}

Finding failed_launch(const Record& record) {
  const auto& trace = record.trace.value();
  auto finding = new_finding(Code::program_error, Severity::error,
                             trace.program + " tried to launch a kernel, and the call failed",
                             {"Check the status of that call in the program, and give the error to "
                              "`cudasmoke explain`."});
  for (const auto& launch : trace.failed_launches)
    finding.evidence.push_back({"call", launch.call + " gave " + status_text(launch)});
  if (has_failed_with(trace, "cudaErrorUnsupportedPtxVersion")) {
    finding.code = Code::ptx_too_new;
    finding.summary = trace.program + " has PTX that is newer than the driver reads";
    finding.fix.text = "Build it with machine code for this GPU, or upgrade the driver.";
    add_unfit_files(record, false, finding);
  } else if (has_failed_with(trace, "cudaErrorNoKernelImageForDevice") ||
             has_failed_with(trace, "cudaErrorInvalidDeviceFunction")) {
    finding.code = Code::gpu_unsupported;
    finding.summary = trace.program + " has no code for this GPU";
    finding.fix.text = "Build it for this GPU, as with nvcc -arch=native.";
    add_unfit_files(record, true, finding);
  }
  return finding;
}

/// The last call that failed, or else the error that had spoilt the context.
Finding fatal_error(const Trace& trace) {
  const auto failed = trace.fatal_call.value_or(FailedCall{"", trace.context_status});
  auto finding = new_finding(
      Code::program_error, Severity::error, trace.program + " died of " + status_text(failed),
      {"Run it again with CUDA_LAUNCH_BLOCKING=1, so that the error comes from the call that "
       "caused it, and give the message to `cudasmoke explain`. For a fault in a kernel, "
       "compute-sanitizer names the kernel and the address."},
      {trace.fatal_call
           ? Evidence{"call",
                      failed.call + " gave that error, and the process did no more work on a GPU"}
           : Evidence{"context", "every call failed with this error when the process exited"}});
  if (runtime_status_name(failed.status) != "cudaErrorMemoryAllocation") return finding;
  if (mentions(failed.call, "Host")) {
    finding.fix.text =
        "That call pins the host's memory, and takes none of the GPU's. Pin less of it, as with "
        "fewer loader workers or pin_memory=False, or give the job more memory.";
    return finding;
  }
  finding.code = Code::out_of_memory;
  finding.fix.text =
      "Use a smaller batch, half precision or a smaller model. If the job had allocated little, "
      "see with nvidia-smi what else holds the memory.";
  return finding;
}

}  // namespace

bool judge_launches(Record& record) {
  const auto& trace = record.trace.value();
  auto& findings = record.findings;
  if (!trace.failed_launches.empty()) {
    auto& finding = findings.emplace_back(failed_launch(record));
    // Libraries try a kernel and fall back on another.
    if (!trace.has_failed() && !trace.devices.empty()) finding.severity = Severity::warning;
  } else if (trace.has_failed() && (trace.fatal_call || trace.context_status != 0)) {
    findings.push_back(fatal_error(trace));
  } else if (trace.has_failed()) {
    // A package may hold kernels for other GPUs, which it never launches on this one.
    Finding suspect{.code = Code::gpu_unsupported, .severity = Severity::warning};
    add_unfit_files(record, true, suspect);
    if (!suspect.evidence.empty()) findings.push_back(suspect);
  }
  if (trace.has_failed()) append(findings, mapping_findings(trace.program, trace.mapped));
  return std::ranges::any_of(findings, is_error);
}

}  // namespace cudasmoke::rules
