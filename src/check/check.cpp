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

Result<Record> check_and_diagnose(const Options& options) {
  const auto started = process::Clock::now();
  auto record = examine(options, survey_host(options, options.environment, {}));
  if (!record) return record;
  diagnose::conclude(*record);
  if (record->verdict != Verdict::passed || options.always_search) {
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
