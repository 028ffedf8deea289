#include "check/check.hpp"

#include "check/examine.hpp"
#include "check/gather.hpp"
#include "check/stamp.hpp"
#include "check/trials.hpp"
#include "diagnose/diagnose.hpp"
#include "process/interrupt.hpp"
#include "session/compare.hpp"
#include "session/findings.hpp"

namespace cudasmoke::check {
namespace {

/// Time to read a process, and the headers of the libraries that it has mapped from a cold mount.
constexpr process::Seconds process_patience{10};

/// A GPU that has died is not visible, so the stages pass without it.
bool misses_a_gpu(const Options& options, const Facts& facts) {
  if (!options.selection.empty() || options.environment.contains("CUDA_VISIBLE_DEVICES") ||
      !facts.system.or_empty().container.empty()) {
    return false;
  }
  const auto& bus = facts.pci.or_empty();
  const auto owned = std::count_if(
      bus.begin(), bus.end(), [](const PciDevice& device) { return device.driver == "nvidia"; });
  return std::ssize(facts.gpus.or_empty()) < owned;
}

std::optional<Comparison> compare_environments(const Options& options, const session::Place& place,
                                               const Record& failed) {
  return session::compare(failed, place, [&](const Environment& environment) {
    auto changed = options;
    changed.environment = environment;
    changed.progress = [&](const std::string& stage) {
      options.progress("trying other variables: " + stage);
    };
    auto facts = survey_host(changed, environment, failed.facts.unresponsive.or_empty());
    reuse_investigation(failed.facts, facts);
    auto record = examine(changed, std::move(facts));
    return record ? std::optional(std::move(*record)) : std::nullopt;
  });
}

Result<Record> check_and_diagnose(const Options& options, const session::Place& place) {
  const auto started = process::Clock::now();
  auto record = examine(options, survey_host(options, options.environment, {}));
  if (!record) return record;
  diagnose::conclude(*record);
  auto workplace = place.workplace;
  if (record->verdict != Verdict::passed || options.always_search ||
      misses_a_gpu(options, record->facts)) {
    options.progress("looking for the cause");
    investigate(options, record->facts);
    if (options.trials != Trials::none) {
      workplace.comparison = compare_environments(options, place, *record);
      if (!session::mends_all(workplace.comparison.value_or(Comparison{})))
        try_remedies(options, *record);
    }
    diagnose::conclude(*record);
  }
  const bool plain = workplace.pid == 0 && workplace.launchers.empty();
  record->facts.workplace = plain ? Fact<Workplace>::absent() : workplace;
  session::conclude(*record);
  stamp(*record);
  record->duration_ns = process::nanoseconds_since(started);
  return record;
}

}  // namespace

Result<Record> in_workplace(
    const Options& options,
    const std::function<Result<Record>(const Options&, const Check&)>& work) {
  const session::Place here{options.environment, options.directory, options.target};
  const auto patience = std::min(process_patience, options.timeout);
  return session::visit(options.pid, here, patience, [&](const session::Place& place) {
    auto there = options;
    there.environment = place.environment;
    there.directory = place.directory;
    there.target = place.target;
    return work(there, [&](const Options& chosen) {
      return process::interruptible([&] { return check_and_diagnose(chosen, place); });
    });
  });
}

Result<Record> run(const Options& options) {
  return in_workplace(options,
                      [](const Options& there, const Check& check) { return check(there); });
}

}  // namespace cudasmoke::check
