#include <fmt/format.h>

#include "diagnose/packages.hpp"
#include "diagnose/rules.hpp"

namespace cudasmoke::diagnose {
namespace {

Stages unexplained_of_kind(const Inquiry& inquiry, FailureKind kind) {
  return inquiry.unexplained([&](const Failure& failure) { return failure.kind == kind; });
}

/// Each distinct reason, and the libraries that a trial must see work.
void add_reasons(Cause& cause, const Stages& stages) {
  Strings seen;
  for (const Stage* stage : stages) {
    if (contains(seen, stage->name)) continue;
    seen.push_back(stage->name);
    add_evidence(cause, stage->name, stage->reason);
    if (stage->failure) add_once(cause.subjects, subject_of(stage->failure->library));
  }
}

void add_preload(const Inquiry& inquiry, Cause& cause) {
  const auto preload = variable(inquiry.environment, "LD_PRELOAD");
  if (preload.empty()) return;
  add_evidence(cause, "LD_PRELOAD", preload);
  cause.remedies.push_back(
      {"Run without the preloaded libraries, which may intercept CUDA's calls.",
       Change{.unset = {"LD_PRELOAD"}}});
}

void check_wrong_results(Inquiry& inquiry) {
  const auto failed = unexplained_of_kind(inquiry, FailureKind::wrong_result);
  if (failed.empty()) return;
  auto cause = new_cause(
      "wrong-result",
      fmt::format("{} computed wrong numbers", gpus_in_words(inquiry, devices_of(failed))),
      "results");
  add_reasons(cause, failed);
  add_evidence(cause, "required",
               "agreement with a float64 reference, within the rounding of the arithmetic");
  add_preload(inquiry, cause);
  advise(cause,
         "Do not trust results from here. If other GPUs pass with the same libraries, suspect the "
         "card: undo any overclock "
         "and look for memory errors. If all fail alike, install the library again.",
         {"nvidia-smi -q -d ECC,ROW_REMAPPER"});
  inquiry.report(std::move(cause), failed);
}

void check_cpu_fallback(Inquiry& inquiry) {
  auto failed = unexplained_of_kind(inquiry, FailureKind::cpu_fallback);
  std::erase_if(failed,
                [](const Stage* stage) { return contains(framework_stages(), stage->name); });
  if (failed.empty()) return;
  auto cause = new_cause("cpu-fallback",
                         fmt::format("the calls succeeded, but no kernel ran on {}",
                                     gpus_in_words(inquiry, devices_of(failed))),
                         "placement");
  add_reasons(cause, failed);
  add_evidence(cause, "required", "at least one kernel on that GPU for each operation");
  add_preload(inquiry, cause);
  advise(cause,
         "Something stands in for NVIDIA's library. See which files load, and remove the stand-in.",
         {"cudasmoke libs"});
  inquiry.report(std::move(cause), failed);
}

void check_hung_driver(Inquiry& inquiry) {
  const auto failed = inquiry.unexplained([](const Failure& failure) {
    const auto family = family_of(failure.library);
    return failure.kind == FailureKind::timeout && failure.step != "dlopen" &&
           (family == Family::driver || family == Family::runtime);
  });
  if (failed.empty()) return;
  const auto& failure = failed.front()->failure;
  const auto devices = devices_of(failed);
  auto cause =
      new_cause("driver-hung",
                fmt::format("the NVIDIA driver does not answer{}: {} never returned",
                            devices.empty() ? "" : " for " + gpus_in_words(inquiry, devices),
                            failure ? failure->step : "a call"),
                "hung driver");
  add_symptom(cause, failed);
  const auto& log = inquiry.facts.kernel_log.or_empty();
  const auto xid = std::find_if(log.rbegin(), log.rend(),
                                [](const std::string& line) { return mentions(line, "Xid"); });
  if (xid != log.rend()) add_evidence(cause, "kernel log", *xid);
  advise(cause,
         "A machine with many GPUs and no nvidia-persistenced can be slow to start: try a longer "
         "--timeout once. If it still hangs, "
         "look for Xid errors in the kernel log and reboot the host.",
         inquiry.system.container.empty() ? Strings{as_root(inquiry, "dmesg | grep -E 'NVRM|Xid'")}
                                          : Strings{});
  inquiry.report(std::move(cause), failed);
}

bool ended_alike(const Stage& one, const Stage& other) {
  if (!one.failure || !other.failure)
    return !one.failure && !other.failure && one.reason == other.reason;
  const auto key = [](const Failure& failure) {
    return std::tie(failure.kind, failure.library, failure.step, failure.code);
  };
  return key(*one.failure) == key(*other.failure);
}

void report_unknown(Inquiry& inquiry, const Stage& first) {
  Stages alike;
  for (const auto& stage : inquiry.record.stages) {
    if (stage.status == first.status && !inquiry.is_covered(stage) && ended_alike(first, stage))
      alike.push_back(&stage);
  }
  const auto failure = first.failure.value_or(Failure{.message = first.reason});
  const auto library = name_of(failure.library);
  const auto* const verb = first.status == Status::crashed     ? "crashed"
                           : first.status == Status::timed_out ? "timed out"
                                                               : "failed";
  auto cause = new_cause("unknown-failure",
                         fmt::format("the {} stage {}{}, and no rule knows why", first.name, verb,
                                     library.empty() ? "" : " in " + library),
                         library.empty() ? first.name : subject_of(library));
  if (!failure.step.empty()) add_evidence(cause, "step", failure.step);
  const auto* const entry = inquiry.libraries.named(library);
  if (!library.empty())
    add_evidence(
        cause, "library",
        entry != nullptr && entry->chosen ? file_with_version(*entry->chosen) : failure.library);
  add_evidence(cause, "error", failure.message.empty() ? word(first.status) : failure.message);
  add_output(cause, failure.standard_error);
  advise(cause,
         fmt::format("{}The evidence above is all that is known. This makes a report for whoever "
                     "maintains the machine, or for a bug tracker.",
                     first.status == Status::timed_out ? "Try a longer --timeout. " : ""),
         {"cudasmoke --format markdown"});
  inquiry.report(std::move(cause), alike);
}

}  // namespace

void check_outcomes(Inquiry& inquiry) {
  check_hung_driver(inquiry);
  check_wrong_results(inquiry);
  check_cpu_fallback(inquiry);
}

void admit_unknown_failures(Inquiry& inquiry) {
  const auto admit = [&](std::initializer_list<Status> statuses, const Stages& except = {}) {
    for (const auto& stage : inquiry.record.stages) {
      if (contains(statuses, stage.status) && !inquiry.is_covered(stage) &&
          !contains(except, &stage))
        report_unknown(inquiry, stage);
    }
  };
  const auto bad = {Status::failed, Status::crashed, Status::timed_out};
  admit(bad, framework_stages_of(inquiry));
  explain_framework_failures(inquiry);
  admit(bad);
  inquiry.cover_blocked_stages();
  admit({Status::blocked});
}

}  // namespace cudasmoke::diagnose
