#include "render/render.hpp"

#include <gmock/gmock.h>

#include "render/redact.hpp"

namespace cudasmoke::render {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string hostile = "<b>&\"|```\x1b[2J\xff";

Record failed_record() {
  Record record{.host = "node7.lab.example", .verdict = Verdict::failed};
  record.facts.system = System{.user = "al", .home = "/nfs/al"};
  record.facts.environment = Environment{{"PATH", "/nfs/al/bin:/home/grace/bin:/scratch/al"}};
  record.facts.gpus = std::vector<Gpu>{{.uuid = "GPU-1", .name = hostile}};
  record.stages = {{.name = "device", .device = "GPU-1", .status = Status::passed},
                   {.name = "matmul", .device = "GPU-1", .status = Status::blocked},
                   {.name = "conv", .device = "GPU-1"}};
  fail(record.stages[2], {.kind = FailureKind::crash,
                          .library = "libcudnn.so.9",
                          .message = hostile,
                          .standard_error = "node7: " + hostile});
  record.findings = {
      {.code = Code::library_missing,
       .summary = hostile,
       .evidence = {{"found", hostile}},
       .fix = {.text = "install it", .commands = {"true"}}},
      {.code = Code::driver_stub, .severity = Severity::note, .summary = "a mere note"}};
  return record;
}

TEST(Formats, TheMachinesTextCannotSteerATerminal) {
  for (const auto render : {check_text, devices_text, libraries_text}) {
    const auto text = render(failed_record(), {.verbose = true});
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
    EXPECT_THAT(text, HasSubstr(R"(\x1b[2J\xff)"));
  }
}

TEST(Formats, NotesWaitForVerboseAndUntriedFixesSaySo) {
  EXPECT_THAT(check_text(failed_record(), {}), Not(HasSubstr("a mere note")));
  EXPECT_THAT(check_text(failed_record(), {.verbose = true}), HasSubstr("a mere note"));
  EXPECT_THAT(check_text(failed_record(), {}), HasSubstr("not tried"));
  EXPECT_THAT(check_text(failed_record(), {.colour = true}), HasSubstr("\x1b[1;31mfailed\x1b[0m"));
}

TEST(Formats, JunitCountsAndEscapes) {
  const auto xml = junit(failed_record());
  EXPECT_THAT(xml, HasSubstr(R"(tests="4" failures="1" errors="1")"));
  EXPECT_THAT(xml, HasSubstr(R"(skipped="1")"));
  EXPECT_THAT(xml, HasSubstr(R"(message="&lt;b&gt;&amp;&quot;|```\x1b[2J\xff")"));
  EXPECT_THAT(xml, Not(HasSubstr("<b>")));
}

TEST(Formats, JunitOfARunThatTestedNothingIsNotGreen) {
  EXPECT_THAT(junit({}), HasSubstr(R"(errors="1")"));
}

TEST(Formats, MarkdownNamesNoOneAndKeepsTextAsText) {
  const auto text = markdown(failed_record());
  EXPECT_THAT(text, HasSubstr("PATH=~/bin:/home/<user>/bin:/scratch/<user>\n"));
  EXPECT_THAT(text, Not(HasSubstr("node7")));
  EXPECT_THAT(text, HasSubstr("install it"));
  EXPECT_THAT(text, HasSubstr(R"(\<b\>\&"\|\`\`\`)"));
  EXPECT_THAT(text, HasSubstr("````text\n"));
}

TEST(Formats, RedactionLeavesAnOrdinaryWordThatIsAlsoAName) {
  const std::string ordinary =
      "ubuntu 22.04, nvidia-smi, ubuntu-drivers, the module nvidia, /usr/local/nvidia/lib64, "
      "/dev/nvidia-uvm, ~/env/lib/python3/site-packages/nvidia/cudnn, nvidia.com/gpu";
  for (const std::string name : {"ubuntu", "nvidia"}) {
    Record record{.host = name};
    record.facts.system = System{.distribution = "ubuntu", .user = name, .home = "/home/" + name};
    EXPECT_EQ(redact(record, ordinary), ordinary);
    EXPECT_THAT(redact(record, replace_all("/home/N/x /scratch/N of user N, N@N", "N", name)),
                Not(HasSubstr(name)));
  }
}

TEST(Formats, RedactionTakesWholeNames) {
  EXPECT_EQ(redact(failed_record(), "al@node7.lab.example, /nfs/alice, node70, al_env"),
            "<user>@<host>, /nfs/alice, node70, <user>_env");
}

}  // namespace
}  // namespace cudasmoke::render
