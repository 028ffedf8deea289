#include "check/check.hpp"

#include <unistd.h>

#include <array>
#include <ctime>

#include "check/examine.hpp"
#include "check/gather.hpp"
#include "check/trials.hpp"
#include "diagnose/diagnose.hpp"
#include "process/interrupt.hpp"

namespace cudasmoke::check {
namespace {

void stamp(Record& record) {
  std::array<char, 256> text{};
  gethostname(text.data(), text.size() - 1);
  record.host = text.data();
  const auto now = std::time(nullptr);
  std::tm utc{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
  record.time = text.data();
  record.version = CUDASMOKE_VERSION;
}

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

Result<Record> check_and_diagnose(const Options& options) {
  const auto started = process::Clock::now();
  auto record = examine(options, survey_host(options, options.environment, {}));
  if (!record) return record;
  diagnose::conclude(*record);
  if (record->verdict != Verdict::passed || options.always_search ||
      misses_a_gpu(options, record->facts)) {
    options.progress("looking for the cause");
    investigate(options, record->facts);
    if (options.trials != Trials::none) try_remedies(options, *record);
    diagnose::conclude(*record);
  }
  stamp(*record);
  record->duration_ns = process::nanoseconds_since(started);
  return record;
}

}  // namespace

Result<Record> run(const Options& options) {
  return process::interruptible([&] { return check_and_diagnose(options); });
}

}  // namespace cudasmoke::check
