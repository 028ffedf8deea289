// An error stands until its own test has reached a result again. End to end, on fake cards.
#include <nlohmann/json.hpp>
#include <random>

#include "fleet/scratch.hpp"
#include "support/fake_card.hpp"

namespace cudasmoke::test {
namespace {

namespace fs = std::filesystem;
constexpr const char* spent_rows = "rows_failed=1,rows_pending=0";

class Retest : public testing::Test {
 protected:
  Record store(const std::string& faults, Strings words) {
    card.environment["FAKE_FAULTS"] = faults;
    append(words, {"--dir", scratch.path, "--node", "a"});
    return card.check(words);
  }
  Record night(const std::string& faults, const std::string& cases = "fma.fp32") {
    return store(faults, {"nightly", cases});
  }
  Verdict report() const { return run::analyse_fleet({.folder = scratch.path})->verdict; }

  Scratch scratch;
  FakeCard card{"", 2};
};

TEST_F(Retest, AReadingThatFailsLeavesTheRunOpenAndOneThatIsRefusedDoesNot) {
  const auto check = [&](const std::string& faults, Strings words = {}) {
    card.environment["FAKE_FAULTS"] = faults;
    return card.check(std::move(words));
  };
  for (const auto* faults : {"nvmlInit_v2=18", "nvmlInit_v2=abort", "status=999@1",
                             "nvmlDeviceGetTotalEccErrors=999@1", "nvmlDeviceGetFieldValues=10"}) {
    const auto record = check(faults);
    EXPECT_EQ(record.verdict, Verdict::inconclusive) << faults;
    EXPECT_THAT(codes_of(record, Severity::warning), ElementsAre("health-unread")) << faults;
  }
  EXPECT_EQ(check("nvmlInit_v2=hang", {"--timeout", "3"}).verdict, Verdict::inconclusive);
  for (const auto* faults : {"nvmlInit_v2=4", "status=4@1", "nvmlDeviceGetTotalEccErrors=3"})
    EXPECT_EQ(check(faults).verdict, Verdict::passed) << faults;
  EXPECT_THAT(card.run({}).out, HasSubstr("not read: memory errors"));
  for (const auto* faults : {"status=15@1", "nvmlDeviceGetTotalEccErrors=15@1"}) {
    EXPECT_THAT(codes_of(check(faults, {"--device", "1"})), ElementsAre("gpu-lost")) << faults;
    EXPECT_EQ(check(faults, {"--device", "0"}).verdict, Verdict::passed) << faults;
  }
}

TEST_F(Retest, AnErrorOfHealthStandsUntilThatReadingIsMade) {
  EXPECT_THAT(codes_of(night(spent_rows)), Contains("row-remapping"));
  for (const auto* faults : {"nvmlInit_v2=18", "nvmlInit_v2=4", "rows_pending=none"}) {
    night(faults);
    EXPECT_EQ(report(), Verdict::failed) << faults;
  }
  night("rows_pending=0");
  EXPECT_EQ(report(), Verdict::passed);
}

TEST_F(Retest, TheTermRetestedAsksForTheReadingsOfACode) {
  card.environment["FAKE_FAULTS"] = "rows_pending=0@0";
  EXPECT_EQ(card.run({"--expect", "retested=row-remapping"}).status, 1);
  EXPECT_EQ(card.run({"--expect", "retested=row-remapping", "--device", "0"}).status, 0);
  EXPECT_EQ(card.run({"--expect", "retested=rows"}).status, 2);
}

TEST_F(Retest, AnErrorOfBurnStandsUntilAnotherBurn) {
  for (const auto* faults : {"xid=79", "ecc=1", "reasons=64", "cudasmoke_write=wrong"}) {
    const auto first = store(faults, {"burn", "--duration", "1"});
    ASSERT_EQ(first.verdict, Verdict::failed) << faults;
    night("");
    EXPECT_EQ(report(), Verdict::failed) << faults;
    // A slow CPU overruns the duration, and only a burn that is about as long repeats the first.
    double seconds = 1;
    for (const auto& window : first.measurement.value().timeline)
      seconds = std::max(seconds, window.end_seconds);
    store("", {"burn", "--duration", std::to_string(static_cast<int>(seconds) + 1)});
    EXPECT_EQ(report(), Verdict::passed) << faults;
  }
}

TEST_F(Retest, AnErrorOutlivesItsRecordUntilItIsDismissed) {
  night("cudasmoke_copy=wrong@1", "memory.copy");
  night("");
  fs::remove(scratch.files().front());
  EXPECT_EQ(report(), Verdict::failed);
  EXPECT_EQ(card.run({"rebaseline", "--dir", scratch.path, "--node", "a"}).status, 0);
  EXPECT_EQ(report(), Verdict::failed);
  EXPECT_EQ(card.run({"rebaseline", "--dir", scratch.path, "--node", "a", "wrong-result"}).status,
            0);
  EXPECT_EQ(report(), Verdict::passed);
}

TEST_F(Retest, ARecordThatCannotBeReadMayHoldAnError) {
  night("");
  night("", "fma.fp32,memory.copy");
  write_file(scratch.files().back(), "{\"schema\":1,");
  EXPECT_EQ(report(), Verdict::inconclusive);
  night("");
  EXPECT_EQ(report(), Verdict::passed);
  write_file(scratch.path + "/nodes/b/2026-12/20261225T020000Z-1.json", "");
  EXPECT_EQ(report(), Verdict::inconclusive);
}

/// The JSON pointers of all that a record has observed: each entry of a list, fact and reading.
Strings observations_in(const nlohmann::json& record) {
  Strings all;
  const auto add = [&](const std::string& path) {
    const nlohmann::json::json_pointer pointer(path);
    if (!record.contains(pointer)) return;
    for (const auto& entry : record[pointer].items()) all.push_back(path + "/" + entry.key());
  };
  for (const auto* path : {"/stages", "/metrics", "/load/cases", "/load/health", "/load/timeline",
                           "/load/pairs", "/facts", "/facts/gpus/value", "/facts/nvml/value/gpus"})
    add(path);
  for (const std::string gpu : {"/facts/nvml/value/gpus/0", "/facts/nvml/value/gpus/1"}) {
    all.push_back(gpu + "/report");
    add(gpu + "/report/counters");
    for (const auto* key : {"recovery_action", "inforom_corrupt"})
      all.push_back(gpu + "/report/" + key);
  }
  std::erase_if(all, [&](auto& path) {
    return path.ends_with('/') || !record.contains(nlohmann::json::json_pointer(path));
  });
  return all;
}

std::string without(const nlohmann::json& record, const std::string& path) {
  return record.patch({{{"op", "remove"}, {"path", path}}}).dump();
}

TEST_F(Retest, NoFailingRecordPassesWithoutOneOfItsObservations) {
  const std::vector<std::pair<std::string, Strings>> runs{
      {"cublasSgemm_v2=wrong@1", {}},
      {"cudnnCreate=abort", {}},
      {"cudnnCreate=abort", {"--device", "0"}},
      {"rows_failed=1@1,rows_pending=0", {}},
      {"uncorrected=2@0", {}},
      {"recovery=1@1", {}},
      {"inforom=14@0", {}},
      {"status=15@1", {}},
      {"speed=30@1", {"bench", "fma.fp32", "memory.copy"}},
      {"speed=30", {"bench", "fma.fp32", "--device", "0"}},
      {"cudasmoke_copy=wrong@0", {"bench", "memory"}},
      {"xid=79@1", {"bench", "fma.fp32"}},
      {"ecc=1@0", {"burn", "--duration", "1"}}};
  for (const auto& [faults, words] : runs) {
    card.environment["FAKE_FAULTS"] = faults;
    const auto failing = card.check(words);
    ASSERT_EQ(failing.verdict, Verdict::failed) << faults;
    const auto json = nlohmann::json::parse(record_to_json(failing));
    for (const auto& path : observations_in(json)) {
      auto record = record_from_json(without(json, path));
      ASSERT_TRUE(record) << path;
      for (int time = 0; time < 2; ++time) rules::conclude(*record);
      EXPECT_NE(record->verdict, Verdict::passed) << faults << " without " << path;
    }
  }
}

TEST_F(Retest, NoFailingHistoryPassesWithoutOneOfItsObservations) {
  std::mt19937 random(21);
  const std::vector<std::pair<std::string, std::string>> faults_and_later_nights{
      {spent_rows, "rows_pending=none"},
      {"cudasmoke_copy=wrong@1", ""},
      {"speed=90@1", "speed=90@1"}};
  for (const auto& [faults, later] : faults_and_later_nights) {
    for (const auto& file : scratch.files()) fs::remove(file);
    for (int i = 0; i < 3; ++i) night("", "fma.fp32,memory.copy");
    night(faults, "fma.fp32,memory.copy");
    night(later);
    ASSERT_EQ(report(), Verdict::failed) << faults;
    for (const auto& file : scratch.files()) {
      const auto text = read_file(file);
      const auto json = nlohmann::json::parse(text);
      Strings paths;
      std::ranges::sample(observations_in(json), std::back_inserter(paths), 25, random);
      for (const auto& path : paths) {
        write_file(file, without(json, path));
        EXPECT_NE(report(), Verdict::passed) << faults << " without " << path << " of " << file;
      }
      write_file(file, "");
      EXPECT_NE(report(), Verdict::passed) << faults << " with an empty " << file;
      fs::remove(file);
      EXPECT_NE(report(), Verdict::passed) << faults << " without " << file;
      write_file(file, text);
    }
  }
}

}  // namespace
}  // namespace cudasmoke::test
