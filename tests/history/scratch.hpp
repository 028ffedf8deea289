#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <ctime>
#include <filesystem>

#include "core/json.hpp"
#include "history/findings.hpp"
#include "history/nightly.hpp"
#include "history/store.hpp"
#include "process/temporary_folder.hpp"
#include "support/program.hpp"

namespace cudasmoke::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// 02:00 UTC of a night, counted from 1 January 2024.
constexpr UnixTime night(int number) { return 1'704'074'400 + number * one_day; }

/// A record with little more than the fixed keys: one GPU for each of `speeds`, a share of the
/// usual.
inline Record plain_record(const std::string& node, UnixTime time,
                           const std::vector<double>& speeds = {1}) {
  Record record{.host = node, .time = time_text(time), .verdict = Verdict::passed};
  for (const double speed : speeds) {
    const auto uuid = fmt::format("GPU-{}-{}", node, record.stages.size());
    record.stages.push_back({.name = "device", .device = uuid, .status = Status::passed});
    record.metrics.push_back({"memory.read", uuid, 3e12 * speed, bytes_per_second, 3.35e12, 0.001});
  }
  return record;
}

inline Record with_driver(Record record, const char* version) {
  record.facts.kernel_module = KernelModule{.version = Version::parse(version)};
  return record;
}

/// "NODE CODE" for each entry.
inline Strings attention_of(const history::Fleet& fleet) {
  Strings lines;
  for (const auto& entry : fleet.attention)
    lines.push_back(trim(join(entry.nodes, ",") + " " + entry.finding.code));
  return lines;
}

/// A folder of records, and the commands' work on it.
struct Scratch {
  Handle<std::string> folder = process::temporary_folder();
  std::string path = folder.get();
  int dropped = 0;

  /// Puts the record there as a person would, under a name that says nothing about its order.
  std::string drop(const Record& record) {
    auto name = fmt::format("{}/{}.json", path, ++dropped * 7919 % 10007);
    write_file(name, record_to_json(record));
    return name;
  }

  /// Judges and stores the record as `nightly` does.
  Record nightly(Record record, const Strings& selection = {}) const {
    record.history = history::recall(path, record, selection);
    history::conclude(record);
    EXPECT_TRUE(history::store_record(path, record));
    return record;
  }

  Result<history::Accepted> accept(const history::Acceptance& wish) const {
    return history::accept_node(path, wish, 36 * one_hour);
  }

  /// The report on the morning after a night.
  history::Fleet report(int after_night) const {
    return *history::analyse_fleet({.folder = path, .as_of = night(after_night) + 6 * one_hour});
  }

  /// Sorted, so ours are oldest first.
  Strings files() const {
    Strings paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.is_regular_file()) paths.push_back(entry.path());
    }
    std::ranges::sort(paths);
    return paths;
  }
};

}  // namespace cudasmoke::test
