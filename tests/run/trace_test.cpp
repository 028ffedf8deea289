#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <numeric>

#include "support/elf_writer.hpp"
#include "support/fake_install.hpp"

namespace cudasmoke::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* first_gpu = "GPU-11111111-1111-1111-1111-111111111111";
constexpr const char* second_gpu = "GPU-22222222-2222-2222-2222-222222222222";

class Tracing : public testing::Test {
 protected:
  Tracing() {
    FakeInstall::put("tracing_cupti", install.lib + "/libcupti.so.42");
    install.environment["PATH"] = folder_of(built("traced-program")) + ":/usr/bin:/bin";
  }

  test::Run run(const std::string& script, const std::string& input = "") const {
    return install.run({"trace", "--", "sh", "-c", script}, input);
  }
  Record record(const std::string& script, int status) const {
    const auto done = install.run({"trace", "--format", "json", "--", "sh", "-c", script});
    EXPECT_EQ(done.status, status) << done.out << done.err;
    return done.record();
  }
  void expect_inconclusive(const std::string& script, const std::string& reason) const {
    const auto traced = record(script, 3);
    EXPECT_THAT(codes_of(traced), IsEmpty());
    EXPECT_THAT(evidence_lines(finding_of(traced, "trace-incomplete")),
                Contains(HasSubstr(reason)));
  }

  FakeInstall install;
};

TEST_F(Tracing, CountsTheKernelsOfEveryChildByGpu) {
  const auto traced = record(
      "traced-program init close launch _Z3addPf 0 300000 fork launch a_longer_name 1 2 &"
      "traced-program init launch _Z3addPf 0 5 launch b 0 1; wait",
      0);
  EXPECT_THAT(traced.findings, IsEmpty());
  ASSERT_THAT(traced.devices(), ElementsAre(first_gpu, second_gpu));
  EXPECT_EQ(traced.trace->cuda_processes, 2);
  EXPECT_EQ(traced.trace->devices[0].count, 300006U);
  EXPECT_EQ(traced.trace->devices[0].duration_ns, 300005U * 800 + 100);
  EXPECT_EQ(traced.trace->devices[1].count, 2U);
  EXPECT_THAT(traced.stages[0].kernels,
              ElementsAre(Field(&Kernel::name, "add(float*)"), Field(&Kernel::name, "b")));
  EXPECT_THAT(traced.trace->libraries, Contains(Field(&MappedLibrary::name, "libcuda.so.1")));
}

TEST_F(Tracing, NoKernelIsAFallbackWhetherOrNotTheDriverStarted) {
  for (const char* script : {"true", "traced-program init", "traced-program init linger"}) {
    const auto traced = record(script, 1);
    EXPECT_THAT(traced.findings, ElementsAre(Field(&Finding::code, Code::cpu_fallback))) << script;
    EXPECT_FALSE(traced.trace->obstacle);
  }
}

TEST_F(Tracing, FallbackNamesWhatKeepsTheGpuAway) {
  install.environment["FAKE_FAULTS"] = "cuInit=100";
  const auto traced = record("CUDA_VISIBLE_DEVICES= traced-program init", 1);
  const auto finding = finding_of(traced, "cpu-fallback");
  ASSERT_TRUE(traced.trace->obstacle);  // Which one depends on this machine's PCI bus.
  EXPECT_THAT(evidence_lines(finding),
              Contains(HasSubstr("cause: " + word(traced.trace->obstacle->code))));
  EXPECT_EQ(finding.fix.text, traced.trace->obstacle->fix.text);
  EXPECT_FALSE(finding.fix.verified);
}

TEST_F(Tracing, ListsTheLibrariesOfAProgramThatNeverStartsTheDriver) {
  EXPECT_THAT(record("traced-program load libcublas.so.42 linger", 1).trace->libraries,
              ElementsAre(Field(&MappedLibrary::path, install.lib + "/libcublas.so.42")));
}

TEST_F(Tracing, IsInconclusiveWithoutCupti) {
  std::filesystem::remove(install.lib + "/libcupti.so.42");
  expect_inconclusive("traced-program init", "no CUPTI");
  EXPECT_THAT(codes_of(record("true", 1)), ElementsAre("cpu-fallback"));
}

TEST_F(Tracing, FindsCuptiWhereAToolkitOrAWheelKeepsIt) {
  const auto wheels = install.home + "/[odd] name/nvidia";
  std::filesystem::remove(install.lib + "/libcupti.so.42");
  FakeInstall::put("runtime", wheels + "/cuda_runtime/lib/libcudart.so.42");
  FakeInstall::put("tracing_cupti", wheels + "/cuda_cupti/lib/libcupti.so.42");
  const auto load = "load " + shell_word(wheels + "/cuda_runtime/lib/libcudart.so.42");
  record("traced-program " + load + " init launch a 0 1", 0);
  FakeInstall::put("tracing_cupti", install.toolkit + "/extras/CUPTI/lib64/libcupti.so.42");
  record("traced-program init launch a 0 1", 0);
}

TEST_F(Tracing, IsInconclusiveWhenTheDriverDoesNotLoadTheAgent) {
  install.environment["FAKE_FAULTS"] = "injection=off";
  expect_inconclusive("traced-program init", "does not load the tracer");
}

TEST_F(Tracing, IsInconclusiveWhenKernelsMayHaveGoneUnseen) {
  const auto node = install.home + "/dev/nvidia-uvm";
  write_file(node, "x");
  expect_inconclusive("env -u CUDA_INJECTION64_PATH traced-program init map " + node + " linger",
                      "did not load the tracer");
  expect_inconclusive("traced-program init profile launch a 0 1", "traced-program");
  expect_inconclusive("traced-program init vanish", "last kernels");
  expect_inconclusive("traced-program linger >/dev/null 2>&1 &", "still running");
  std::filesystem::create_symlink(built("traced-program"), install.home + "/docker");
  expect_inconclusive("$HOME/docker linger", "out of reach");
}

TEST_F(Tracing, KernelsOfAProcessThatIsCutShortStillCount) {
  const auto traced = record("traced-program init launch a 0 3 linger vanish", 0);
  EXPECT_EQ(traced.trace->devices.at(0).count, 3U);
  EXPECT_THAT(codes_of(traced, Severity::note), ElementsAre("trace-incomplete"));
}

TEST_F(Tracing, InputOutputAndArgumentsPassThrough) {
  const std::string bytes("line\r\n\0\xff", 8);
  const auto done = run("cat; echo grumble >&2; traced-program init launch a 0 1", bytes);
  EXPECT_EQ(done.status, 0);
  EXPECT_EQ(done.out, bytes);
  EXPECT_THAT(done.err, testing::AllOf(testing::StartsWith("grumble\n"), HasSubstr("1 kernel")));
  EXPECT_EQ(install.run({"trace", "--", "printf", "<%s>", "[a,b]", "", "--", "-v", "trace"}).out,
            "<[a,b]><><--><-v><trace>");
  EXPECT_EQ(run("ls /proc/self/fd").out,
            run_program({"sh", "-c", "ls /proc/self/fd"}, install.environment).out);
}

TEST_F(Tracing, TheCommandsOwnFailurePassesThrough) {
  EXPECT_THAT(codes_of(record("traced-program init launch a 0 1; exit 7", 7)),
              ElementsAre("command-failed"));
  EXPECT_THAT(codes_of(record("kill -9 $$", 128 + SIGKILL)), ElementsAre("command-failed"));
  EXPECT_EQ(run("kill -INT $$").status, 128 + SIGINT);
}

TEST_F(Tracing, SignalsReachTheCommand) {
  EXPECT_EQ(run("trap 'exit 42' TERM; kill $PPID; while :; do sleep 0.1; done").status, 42);
}

TEST_F(Tracing, ASignalToTheGroupReachesTheCommandOnce) {
  write_file(install.home + "/count.py", R"(
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN, signal.SIGUSR1])
os.killpg(0, signal.SIGUSR1) if sys.argv[1] == "group" else os.kill(os.getppid(), signal.SIGUSR1)
signal.sigwait([signal.SIGUSR1])
sys.exit(12 if signal.sigtimedwait([signal.SIGUSR1], 0.5) else 11))");
  for (const char* whom : {"group", "parent"}) {
    const Strings words{
        "/usr/bin/setsid",          "--wait", built("cudasmoke"), "trace", "--", "python3",
        install.home + "/count.py", whom};
    EXPECT_EQ(run_program(words, install.environment).status, 11) << whom;
  }
}

TEST_F(Tracing, OverlappingKernelsCountOnceBesideCopiesMemoryAndTheCpu) {
  const auto trace = record(
                         "traced-program init allocate 300 allocate -200 allocate 100 spin linger "
                         "work a 0 400 work b 0 300 work upload 0 1000",
                         0)
                         .trace.value();
  const auto& use = trace.uses.at(0);
  Slice sum;
  for (const auto& slice : use.slices) sum += slice;
  EXPECT_EQ(trace.devices.at(0).duration_ns, 700'000'000U);
  EXPECT_NEAR(static_cast<double>(sum.kernel_ns), 4e8, 1e8);
  EXPECT_NEAR(use.busy.value(), 0.4, 0.1);
  EXPECT_NEAR(use.copying.value(), 1, 0.1);
  EXPECT_EQ(use.peak_bytes, 300U);
  EXPECT_GE(std::reduce(trace.cpu_ns.begin(), trace.cpu_ns.end()), 150'000'000U);
}

TEST_F(Tracing, LogsWorkByLibraryWithCopiesAndWaits) {
  const std::string job =
      "traced-program init linger work ampere_sgemm_128x64_nn 0 60 work _Z4mineIfEvPT_ 0 20 "
      "work download 0 1 work wait 0 5 pause work mine 0 20 pause work upload 0 2";
  const auto trace = record(job, 0).trace.value();
  const auto& use = trace.uses.at(0);
  EXPECT_THAT(map_each(use.by_library, [](auto& it) { return it.library; }),
              ElementsAre("cuBLAS", ""));
  EXPECT_EQ(use.by_library.at(0).plain_fp32_ns, 60'000'000U);
  EXPECT_EQ(use.by_library.at(0).filled_ns, 15'000'000U);
  Slice sum;
  for (const auto& slice : use.slices) sum += slice;
  EXPECT_GE(sum.after_download_ns, 79'000'000U);
  EXPECT_GE(sum.before_upload_ns, 97'000'000U);
  EXPECT_THAT(run(job).err,
              testing::AllOf(HasSubstr("cuBLAS, 60%"), HasSubstr("the program's own, 40%"),
                             HasSubstr("host to device, pageable: 1.00 MB"),
                             HasSubstr("device to host, pinned"), HasSubstr("1 synchronisation,")));
}

TEST_F(Tracing, NamesThePlugInThatDidNotLoad) {
  const auto program = install.home + "/app/engine";
  const auto plug_in = install.home + "/app/libfake-cuda.so";
  write_file(plug_in, fake::elf_file({.needed = {"libcublas.so.41"}}));
  std::filesystem::copy_file(built("traced-program"), program);
  const auto direct = install.run({"trace", "--", program, "load", plug_in});
  EXPECT_EQ(direct.status, 1);
  EXPECT_THAT(direct.err,
              testing::AllOf(HasSubstr("libcublas.so.41"), HasSubstr("libfake-cuda.so")));
  EXPECT_THAT(run(program + " linger; true").err, HasSubstr("libcublas.so.41"));
  EXPECT_EQ(install.check({"--program", program}).verdict, Verdict::failed);
}

TEST_F(Tracing, ThePageShowsWhereWorkRanThoughTheFirstGpuOnlyCopied) {
  const auto page = install.run({"trace", "--format", "html", "--", "sh", "-c",
                                 " traced-program init work upload 0 2 work mine 1 20"});
  EXPECT_THAT(page.out,
              testing::AllOf(HasSubstr("Kernels by library"), HasSubstr("host to device")));
}

TEST_F(Tracing, NamesTheErrorThatAJobDiedOf) {
  const std::string job = "FAKE_FAULTS=cuStreamQuery=710 traced-program init context launch a 0 1";
  EXPECT_EQ(record(job + " fail", 1).findings.at(0).summary, "sh died of CUDA_ERROR_ASSERT (710)");
  EXPECT_THAT(record(job, 0).findings, IsEmpty());
  EXPECT_THAT(codes_of(record("traced-program init context launch a 0 1 fail", 1)),
              ElementsAre("command-failed"));
}

TEST_F(Tracing, AJobThatAbortsIsReportedWholeAndStillAborts) {
  const auto traced = record(
      "ulimit -c 0; FAKE_FAULTS=cuStreamQuery=700 exec traced-program init context launch a 0 2 "
      "abort",
      128 + SIGABRT);
  EXPECT_EQ(traced.findings.at(0).summary, "sh died of CUDA_ERROR_ILLEGAL_ADDRESS (700)");
  EXPECT_EQ(traced.trace.value().devices.at(0).count, 2U);
  EXPECT_THAT(traced.trace.value().gaps, IsEmpty());
}

TEST_F(Tracing, NamesAFailedAllocationUnlessTheJobGotOverIt) {
  const std::string refused = "traced-program init launch a 0 1 call 3 2 ";
  EXPECT_THAT(codes_of(record(refused + "fail", 1)),
              ElementsAre("out-of-memory", "command-failed"));
  for (const char* recovery : {"call 3 0 fail", "pause launch a 0 1 fail"})
    EXPECT_THAT(codes_of(record(refused + recovery, 1)), ElementsAre("command-failed")) << recovery;
  EXPECT_THAT(record(refused, 0).findings, IsEmpty());
  EXPECT_EQ(record("traced-program init launch a 0 1 call 4 710 fail", 1).findings.at(0).summary,
            "sh died of cudaErrorAssert (710)");
}

TEST_F(Tracing, PinnedMemoryThatWasRefusedIsNotTheGpus) {
  const auto traced = record("traced-program init launch a 0 1 call 5 2 fail", 1);
  EXPECT_THAT(codes_of(traced), ElementsAre("program-error", "command-failed"));
  EXPECT_THAT(traced.findings.at(0).fix.text, HasSubstr("pins the host's memory"));
}

TEST_F(Tracing, AJobThatLoadsTheTracerBeforeItStartsCudaIsTracedWhole) {
  const auto traced = record(
      "FAKE_OPENCL_FIRST=1 traced-program init call 2 0 pause unset FAKE_OPENCL_FIRST pause "
      "launch a 0 3",
      0);
  EXPECT_THAT(traced.findings, IsEmpty());
  EXPECT_EQ(traced.trace.value().devices.at(0).count, 3U);
}

TEST_F(Tracing, ALaunchThatFailedIsNoChoiceOfTheCpu) {
  const auto traced = record("traced-program init call 2 600 call 1 209", 1);
  EXPECT_THAT(codes_of(traced), ElementsAre("gpu-unsupported"));
  EXPECT_THAT(evidence_lines(traced.findings.at(0)),
              ElementsAre("call: cudaLaunchKernel gave cudaErrorNoKernelImageForDevice (209)"));
}

TEST_F(Tracing, NamesAVariableThatOnlyTheJobHad) {
  const auto traced = record("CUDA_LAUNCH_BLOCKING=1 traced-program init launch a 0 1", 0);
  EXPECT_THAT(codes_of(traced, Severity::warning), ElementsAre("slowed-by-variable"));
}

TEST_F(Tracing, RefusesWhatItCannotRun) {
  for (const auto& words : {Strings{"trace"}, Strings{"trace", "--"}, Strings{"trace", "true"},
                            Strings{"trace", "--", "no-such-program"}}) {
    const auto done = install.run(words);
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, testing::AnyOf(HasSubstr("command"), HasSubstr("not on PATH")));
  }
}

TEST_F(Tracing, ARecordHoldsNoArgumentsAndShowsAgain) {
  const auto path = install.home + "/trace.json";
  install.run({"trace", "--format", "json", "-o", path, "--", "traced-program", "--token=secret"});
  EXPECT_THAT(read_file(path), Not(HasSubstr("secret")));
  const auto shown = install.run({"show", path});
  EXPECT_EQ(shown.status, 1);
  EXPECT_THAT(shown.out, HasSubstr("error[cpu-fallback]: traced-program ran no kernel"));
}

}  // namespace
}  // namespace cudasmoke::test
