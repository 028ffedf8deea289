#include <gmock/gmock.h>

#include <filesystem>

#include "support/fake_install.hpp"

namespace cudasmoke::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Runs `script` in bash, where `cudasmoke` is the built program.
Run in_bash(const FakeInstall& install, const std::string& script) {
  auto environment = install.environment;
  environment["PATH"] = folder_of(built("cudasmoke")) + ":" + install.home + "/tools";
  fs::create_directories(install.home + "/tools");
  for (const std::string tool : {"ln", "mkdir", "rm"}) {
    const auto link = install.home + "/tools/" + tool;
    if (!fs::exists(link)) fs::create_symlink("/bin/" + tool, link);
  }
  return run_program({"/bin/bash", "-c", script}, environment);
}

void expect_verified_fix_cures(const FakeInstall& install, const std::string& code) {
  const auto record = install.check();
  ASSERT_THAT(codes_of(record), ElementsAre(code));
  const auto fix = finding_of(record, code).fix;
  EXPECT_TRUE(fix.verified) << fix.text << fix.trial;
  EXPECT_EQ(install.run({}).status, 1) << "trying the fix must change nothing";
  EXPECT_EQ(in_bash(install, join(fix.commands, "\n") + "\ncudasmoke").status, 0);
}

std::string move_cublas_to(const FakeInstall& install, const std::string& folder) {
  const auto path = install.home + "/" + folder + "/lib/libcublas.so.42";
  fs::create_directories(folder_of(path));
  fs::rename(install.lib + "/libcublas.so.42", path);
  return path;
}

void save_link_as_text(const FakeInstall& install) {
  fs::rename(install.lib + "/libcublas.so.42", install.lib + "/libcublas.so.42.1.2");
  write_file(install.lib + "/libcublas.so.42", "libcublas.so.42.1.2");
}

TEST(Fixes, ALibraryOffThePath) {
  const FakeInstall install;
  move_cublas_to(install, "cuda-extras");
  expect_verified_fix_cures(install, "library-not-on-path");
}

TEST(Fixes, ALinkSavedAsText) {
  const FakeInstall install;
  save_link_as_text(install);
  expect_verified_fix_cures(install, "library-corrupt");
}

TEST(Fixes, AMissingSonameLink) {
  const FakeInstall install;
  fs::rename(install.lib + "/libcublas.so.42", install.lib + "/libcublas.so.42.1.2");
  expect_verified_fix_cures(install, "library-link-missing");
}

TEST(Fixes, OneThatDoesNotMakeTheStagePassIsNotVerified) {
  FakeInstall install;
  move_cublas_to(install, "cuda-extras");
  install.environment["FAKE_FAULTS"] = "cublasSgemm_v2=wrong";
  const auto record = install.check();
  EXPECT_FALSE(record.trials.empty());
  EXPECT_FALSE(finding_of(record, "library-not-on-path").fix.verified);
}

TEST(Fixes, ACopyThatAnyoneCouldReplaceIsNeverLoaded) {
  const FakeInstall install;
  fs::permissions(folder_of(move_cublas_to(install, "cuda-extras")), fs::perms::all);
  const auto record = install.check();
  EXPECT_THAT(record.trials, IsEmpty());
  EXPECT_FALSE(finding_of(record, "library-not-on-path").fix.verified);
}

TEST(Fixes, ASavedRecordKeepsWhatWasTried) {
  const FakeInstall install;
  move_cublas_to(install, "cuda-extras");
  const auto saved = install.run({"--format", "json"}).out;
  EXPECT_EQ(run_program({built("cudasmoke"), "show", "-", "--format", "json"}, {}, saved).out,
            saved);
}

TEST(Env, AHealthyShellNeedsNothing) {
  const auto done = FakeInstall().run({"env"});
  EXPECT_EQ(done.status, 0);
  EXPECT_EQ(done.out + done.err, "");
}

TEST(Env, RepairsTheShellWhateverTheFolderIsCalled) {
  const FakeInstall install;
  move_cublas_to(install, "cuda 'a' \"b\" `mkdir ~/x`\n!\\ \xff*");
  EXPECT_EQ(in_bash(install, R"x(eval "$(cudasmoke env)" && cudasmoke)x").status, 0);
  EXPECT_FALSE(fs::exists(install.home + "/x"));
}

TEST(Env, MendsTwoFaultsAndLeavesTheInstallAsItIs) {
  const FakeInstall install;
  save_link_as_text(install);
  const auto moved = install.home + "/cuda-runtime/lib/libcudart.so.42";
  fs::create_directories(folder_of(moved));
  fs::rename(install.lib + "/libcudart.so.42", moved);
  EXPECT_EQ(in_bash(install, R"x(eval "$(cudasmoke env)" && cudasmoke)x").status, 0);
  EXPECT_EQ(read_file(install.lib + "/libcublas.so.42"), "libcublas.so.42.1.2");
}

TEST(Env, SaysWhatItCannotMend) {
  FakeInstall install;
  install.environment["FAKE_FAULTS"] = "cublasSgemm_v2=wrong";
  const auto done = install.run({"env"});
  EXPECT_EQ(done.status, 1);
  EXPECT_EQ(done.out, "");
  EXPECT_THAT(done.err, HasSubstr("wrong-result"));
}

TEST(Targets, APrefixIsCheckedWithoutBeingOnThePath) {
  FakeInstall install;
  install.environment["LD_LIBRARY_PATH"] = install.folder.get() + "/driver";
  EXPECT_EQ(install.check({"--prefix", install.toolkit}).verdict, Verdict::passed);
}

TEST(Targets, APrefixCannotBorrowTheSystemsRuntime) {
  const FakeInstall install;
  EXPECT_EQ(install.check({"--prefix", install.home}).verdict, Verdict::failed);
}

TEST(Targets, AProgramGetsTheLibrariesOfItsRunpathAndOnlyItsStages) {
  FakeInstall install;
  // tests/cli/cublas_user.cpp needs libcublas.so.42, and has the RUNPATH $ORIGIN/../lib.
  const auto library = move_cublas_to(install, "application");
  const auto program = install.home + "/application/bin/program";
  write_file(program, read_file(built("cublas-user")));
  const auto record = install.check({"--program", program});
  EXPECT_EQ(record.verdict, Verdict::passed);
  EXPECT_EQ(record.stages.size(), 2U);
  EXPECT_EQ(stage_of(record, "matmul").libraries.at(0).path, fs::canonical(library));
  EXPECT_EQ(install.run({"--program", program, "--stages", "conv"}).status, 2);
  fs::remove(library);
  EXPECT_EQ(install.check({"--program", program}).verdict, Verdict::failed);
}

TEST(Targets, LibsShowsTheWinnerAndWhatItHides) {
  FakeInstall install;
  const auto other = install.home + "/other/libcublas.so.42";
  FakeInstall::put("cublas", other);
  install.environment["LD_LIBRARY_PATH"] += ":" + folder_of(other);
  const auto done = install.run({"libs"});
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.out, HasSubstr("loads   " + install.lib +
                                  "/libcublas.so.42, found through LD_LIBRARY_PATH"));
  EXPECT_THAT(done.out, HasSubstr("hides   " + other));
}

/// An nvcc that runs `script`; its second argument is the program to make.
void install_nvcc(FakeInstall& install, const std::string& script) {
  const auto nvcc = install.toolkit + "/bin/nvcc";
  write_file(nvcc, "#!/bin/sh\n[ \"$1\" = -o ] || exit 0\n" + script);
  fs::permissions(nvcc, fs::perms::owner_all);
  install.environment["PATH"] = folder_of(nvcc);
}

TEST(Nvcc, WhatItBuildsMustComputeTheAnswer) {
  for (const std::string sum : {"42", "-1"}) {
    FakeInstall install;
    install_nvcc(install, "printf '#!/bin/sh\\necho sum " + sum +
                              " nanoseconds 7' >\"$2\"; /bin/chmod +x \"$2\"");
    const auto stage = stage_of(install.check({"--stages", "nvcc"}), "nvcc");
    EXPECT_EQ(stage.status, sum == "42" ? Status::passed : Status::failed) << stage.reason;
  }
}

TEST(Nvcc, ItsComplaintIsTheEvidence) {
  FakeInstall install;
  install_nvcc(install, "echo '#error -- unsupported GNU version!'; exit 1");
  const auto record = install.check({"--stages", "nvcc"});
  EXPECT_THAT(stage_of(record, "nvcc").failure->standard_error, HasSubstr("unsupported GNU"));
  EXPECT_THAT(codes_of(record), ElementsAre("compiler-unsupported"));
}

TEST(Nvcc, NoneOnThePathFails) {
  EXPECT_THAT(stage_of(FakeInstall().check({"--stages", "nvcc"}), "nvcc").reason,
              HasSubstr("none on PATH"));
}

}  // namespace
}  // namespace cudasmoke::test
