#include <gmock/gmock.h>

#include <filesystem>

#include "support/fake_install.hpp"

namespace cudasmoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* first_uuid = "GPU-11111111-1111-1111-1111-111111111111";

Strings operations_of(const Stage& stage) {
  Strings names;
  for (const auto& operation : stage.operations) names.push_back(operation.name);
  return names;
}

TEST(Stages, AHealthyInstallPassesWithItsPlacementAndLibraries) {
  const FakeInstall install;
  const auto record = install.check();
  EXPECT_EQ(record.verdict, Verdict::passed);
  ASSERT_EQ(record.stages.size(), 3U);
  for (const auto& stage : record.stages) {
    EXPECT_EQ(stage.status, Status::passed);
    EXPECT_EQ(stage.device, first_uuid);
    ASSERT_FALSE(stage.kernels.empty());
    EXPECT_EQ(stage.kernels[0].device, first_uuid);
    EXPECT_EQ(stage.kernels[0].duration_ns, 2500U);
    EXPECT_EQ(stage.operations.at(0).placement, "GPU 0 (Fake GPU, 0000:a0:00.0)");
  }
  const auto conv = stage_of(record, "conv");
  EXPECT_THAT(operations_of(conv), ElementsAre("cudnnConvolutionForward", "cudnnBackendExecute"));
  EXPECT_EQ(conv.operations[1].elements, 100U * 24 * 24 * 6);
  EXPECT_EQ(conv.libraries.at(0).path, std::filesystem::canonical(install.lib + "/libcudnn.so.9"));
  EXPECT_EQ(conv.libraries.at(0).version.text(), "9.99.0");
  EXPECT_FALSE(record.facts.search) << "a healthy check must not search the disk";
}

TEST(Stages, AllThatIsEverAllocatedFitsBesideATrainingJob) {
  const FakeInstall install;
  ASSERT_EQ(install.check().verdict, Verdict::passed);
  std::int64_t total = 0;
  for (const auto& line : lines(read_file(install.log))) total += *to_integer(after(line, " "));
  EXPECT_GT(total, 1 << 20);
  EXPECT_LT(total, 64 << 20);
}

TEST(Stages, Cudnn7HasOnlyTheLegacyCall) {
  const auto conv = stage_of(FakeInstall({10, 2}, {7, 6, 5}).check(), "conv");
  EXPECT_EQ(conv.status, Status::passed);
  EXPECT_THAT(operations_of(conv), ElementsAre("cudnnConvolutionForward"));
}

TEST(Stages, Cudnn8RunsBothAndTheVersionCheckOfEachPart) {
  FakeInstall install({11, 8}, {8, 9, 7});
  EXPECT_EQ(stage_of(install.check(), "conv").operations.size(), 2U);
  install.environment["FAKE_FAULTS"] = "cudnnAdvTrainVersionCheck=14";
  EXPECT_THAT(stage_of(install.check(), "conv").reason, HasSubstr("VERSION_MISMATCH"));
}

TEST(Stages, OurKernelRunsWithTheDriversCompilerSwitchedOff) {
  FakeInstall install;
  install.environment["CUDA_DISABLE_PTX_JIT"] = "1";
  EXPECT_EQ(install.check().verdict, Verdict::passed);
}

TEST(Stages, OnlyTheChosenOnesRun) {
  const auto record = FakeInstall().check({"--stages", "conv"});
  ASSERT_EQ(record.stages.size(), 1U);
  EXPECT_EQ(record.verdict, Verdict::passed);
  EXPECT_EQ(record.stages[0].kernels.size(), 2U);
}

TEST(Stages, TheLibraryOfOneThatIsLeftOutNeedNotWork) {
  const FakeInstall install;
  write_file(install.lib + "/libcudnn.so.9", "");
  EXPECT_EQ(install.run({"devices"}).status, 0);
  EXPECT_EQ(install.run({"--stages", "device,matmul"}).status, 0);
  EXPECT_EQ(install.run({}).status, 1);
}

TEST(Stages, OneBadGpuOfEightFailsAlone) {
  FakeInstall install;
  install.environment["FAKE_GPUS"] = "8";
  install.environment["FAKE_FAULTS"] = "cublasSgemm_v2=wrong@5";
  const auto record = install.check();
  ASSERT_EQ(record.stages.size(), 24U);
  const auto bad = record.facts.gpus->at(5).uuid;
  for (const auto& stage : record.stages) {
    EXPECT_EQ(stage.status == Status::passed, stage.device != bad || stage.name != "matmul");
  }
  EXPECT_THAT(codes_of(record), ElementsAre("wrong-result"));
  EXPECT_THAT(finding_of(record, "wrong-result").devices, ElementsAre(bad));
}

TEST(Stages, AFirstGpuThatCrashesTheDriverDoesNotHideTheOthers) {
  FakeInstall install;
  install.environment["FAKE_GPUS"] = "3";
  install.environment["FAKE_FAULTS"] = "cuDeviceGetName=abort@0";
  const auto record = install.check();
  EXPECT_EQ(stage_of(record, "device", 0).status, Status::crashed);
  EXPECT_EQ(stage_of(record, "device", 0).device, first_uuid);
  EXPECT_EQ(stage_of(record, "conv", 0).status, Status::blocked);
  EXPECT_EQ(stage_of(record, "conv", 2).status, Status::passed);
}

TEST(Stages, GpusAreChosenByIndexOrUuid) {
  FakeInstall install;
  install.environment["FAKE_GPUS"] = "8";
  const auto record = install.check({"--device", "6,GPU-2222", "--stages", "device"});
  ASSERT_EQ(record.facts.gpus->size(), 2U);
  EXPECT_EQ(record.facts.gpus->at(0).index, 1);
  EXPECT_EQ(record.facts.gpus->at(1).index, 6);
  const auto beyond = install.run({"--device", "0,8"});
  EXPECT_EQ(beyond.status, 2);
  EXPECT_THAT(beyond.err, HasSubstr("--device 8 names none of the 8 visible GPUs"));
}

TEST(Stages, DevicesShowsTheAttributesAndThePeerMatrix) {
  FakeInstall install;
  install.environment["FAKE_GPUS"] = "5";
  const auto done = install.run({"devices"});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.out, HasSubstr("1280 (128 each)"));
  EXPECT_THAT(done.out, HasSubstr("GPU 1  yes     -       yes     yes     no\n"));
}

TEST(Stages, ABusyGpuIsInconclusive) {
  FakeInstall install;
  install.environment["FAKE_COMPUTE_MODE"] = "3";
  install.environment["FAKE_FAULTS"] = "cuDevicePrimaryCtxRetain=46";
  const auto record = install.check();
  EXPECT_EQ(record.verdict, Verdict::inconclusive);
  EXPECT_THAT(codes_of(record, Severity::warning), testing::Contains("gpu-busy"));
}

class WithoutCupti : public testing::TestWithParam<const char*> {};

TEST_P(WithoutCupti, EventsAreTheEvidenceAndTheInstallStillPasses) {
  FakeInstall install;
  install.environment["FAKE_FAULTS"] = GetParam();
  if (std::string(GetParam()).empty()) std::filesystem::remove(install.lib + "/libcupti.so.42");
  const auto record = install.check();
  EXPECT_EQ(record.verdict, Verdict::passed);
  for (const auto& stage : record.stages) {
    EXPECT_THAT(stage.kernels, IsEmpty());
    EXPECT_EQ(stage.operations.at(0).evidence, PlacementSource::events);
    EXPECT_THAT(lower(stage.operations.at(0).evidence_note), HasSubstr("cupti"));
  }
  EXPECT_THAT(install.run({"-v"}).out, HasSubstr("event timing"));
}

INSTANTIATE_TEST_SUITE_P(Stages, WithoutCupti,
                         testing::Values("", "libcupti=sigbus", "cuptiActivityEnable=35",
                                         "cuptiActivityFlushAll=idle",
                                         "cuptiActivityFlushAll=abort"));

TEST(Stages, WithoutCuptiAResultInHostMemoryIsAFallback) {
  FakeInstall install;
  install.environment["FAKE_FAULTS"] = "cuptiActivityEnable=35,cuPointerGetAttribute=cpu";
  EXPECT_THAT(codes_of(install.check()), testing::Contains("cpu-fallback"));
}

}  // namespace
}  // namespace cudasmoke::test
