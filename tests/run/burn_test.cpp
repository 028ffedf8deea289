// `cudasmoke burn`, end to end on fake cards. They keep real time here, so no rate is asserted.
#include "support/fake_card.hpp"

namespace cudasmoke::test {
namespace {

Record burn_on(const FakeCard& card) { return card.check({"burn", "--duration", "0.001s"}); }

TEST(Burn, EvenTheShortestChecksAllOfItsMemoryAndSomeProducts) {
  const auto record = burn_on(FakeCard("", 2));
  EXPECT_EQ(record.verdict, Verdict::passed);
  EXPECT_EQ(record.metrics.size(), 19U);
  std::map<std::string, std::uint64_t> checked;
  for (const auto& window : record.measurement.value().timeline)
    checked[window.id] += window.checked_words;
  constexpr std::uint64_t words = (3U << 20U) / 4;
  EXPECT_GE(checked["burn.memory"], 2 * 8 * words);
  EXPECT_GE(checked["burn.memory.hot"], 2 * 8 * words);
  for (const std::string load : {"fp64", "fp32", "tf32", "tensor", "int8", "retention", "screen"})
    EXPECT_GT(checked["burn." + load], 0U) << load;
  // After each of the five loads of products, and in its own turn, on each of two GPUs.
  for (const auto* id : {"burn.screen", "burn.retention"})
    EXPECT_EQ(std::ranges::count(record.measurement->timeline, id, &BurnWindow::id), 12);
}

TEST(Burn, ALongerOneEndsAndShowsItsRateOverTime) {
  const auto done = FakeCard().run({"burn", "--duration", "0.03m"});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.out, testing::ContainsRegex("[0-9] s +[0-9.]+ .FLOP/s +0 wrong"));
}

TEST(Burn, AFlippedBitIsFoundWithItsAddress) {
  const auto record = burn_on(FakeCard("cudasmoke_write=wrong@1", 2));
  EXPECT_THAT(codes_of(record), ElementsAre("wrong-result"));
  EXPECT_EQ(case_of(record, "burn.memory", 0).status, Status::passed);
  for (const auto* id : {"burn.memory", "burn.retention", "burn.memory.hot"})
    EXPECT_THAT(case_of(record, id, 1).reason,
                testing::ContainsRegex("address 0x[0-9a-f]+ holds .*bit 5 flipped"));
}

TEST(Burn, OneWrongBitInOneProductFailsIt) {
  const auto record = burn_on(FakeCard("cublasLtMatmul=flaky"));
  EXPECT_THAT(codes_of(record), ElementsAre("wrong-result"));
  EXPECT_THAT(case_of(record, "burn.tensor").reason, HasSubstr("gave 1 wrong results"));
  EXPECT_EQ(case_of(record, "burn.fp32").status, Status::passed);
}

TEST(Burn, AFaultThatOnlyLargeSumsShowFailsTheShortestOne) {
  const auto record = burn_on(FakeCard("cublasLtMatmul=large"));
  EXPECT_THAT(codes_of(record), ElementsAre("wrong-result"));
  EXPECT_EQ(case_of(record, "burn.tf32").status, Status::failed);
}

TEST(Burn, AFaultInEveryProductIsToldAsAVendorNeedsIt) {
  const FakeCard card("cublasLtMatmul=stuck,memory_celsius=71");
  const auto finding =
      finding_of(card.check({"burn", "--duration", "0.001s", "--seed", "7"}), "wrong-result");
  EXPECT_THAT(
      join(evidence_lines(finding), "\n"),
      testing::AllOf(testing::ContainsRegex("wrong: fp16, 4 times: wanted 0x...., found 0x...."),
                     HasSubstr("memory 71 C"), HasSubstr("serial 1650000000000"),
                     HasSubstr("power limit 300 W")));
  EXPECT_THAT(finding.fix.commands,
              ElementsAre(testing::MatchesRegex(
                  "cudasmoke burn --duration [0-9]+ --device GPU-[-1]+ --seed 7")));
}

TEST(Burn, ALibraryWhoseOrderOfSummingDependsOnTheTileIsNoFault) {
  EXPECT_EQ(burn_on(FakeCard("cublasLtMatmul=tiled")).verdict, Verdict::passed);
}

TEST(Burn, ItsPageDrawsTheRunAndAPassIsCalledAScreen) {
  const auto page =
      FakeCard("memory_celsius=71").run({"burn", "--duration", "0.001s", "--format", "html"}).out;
  for (const auto* part : {"<h3>Rate</h3>", "<h3>Temperature</h3>", "(orange) up to 71 C",
                           "serial 165", "not a proof"})
    EXPECT_THAT(page, HasSubstr(part));
}

TEST(Burn, ThrottlingAndCrashesFailIt) {
  EXPECT_THAT(codes_of(burn_on(FakeCard("reasons=72"))), ElementsAre("thermal-throttling"));
  const auto record = burn_on(FakeCard("cublasLtMatmul=sigbus"));
  EXPECT_THAT(codes_of(record), ElementsAre("benchmark-failed"));
  EXPECT_EQ(case_of(record, "burn.fp32").status, Status::blocked);
}

TEST(Burn, TheDurationIsChecked) {
  const FakeCard card;
  for (const auto* time : {"0", "-5", "s", "1.2.3", "10x", "1e3", "nan", "73h", "5 m"}) {
    EXPECT_EQ(card.run({"burn", "--duration", time}).status, 2) << time;
  }
}

}  // namespace
}  // namespace cudasmoke::test
