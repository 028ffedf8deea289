#include <unistd.h>

#include <csignal>
#include <exception>

#include "cli/commands.hpp"
#include "os/interrupt.hpp"
#include "record/protocol.hpp"
#include "worker/main.hpp"

namespace cudasmoke::cli {
namespace {

constexpr int bad_usage = 2;

/// The one place where a verdict becomes an exit status.
int status_of(Verdict verdict) {
  if (verdict == Verdict::passed) return 0;
  return verdict == Verdict::failed ? 1 : 3;
}

int complain(const Problem& problem) {
  os::write_all(STDERR_FILENO, "cudasmoke: " + printable(problem.message) + "\n");
  return bad_usage;
}

int run_program(std::span<const char* const> words) {
  const auto arguments = read_arguments(words);
  if (!arguments) return complain(arguments.error());
  const auto* const command = arguments->command;
  const auto reply = command != nullptr ? command->run(*arguments) : Reply{arguments->answer};
  if (!reply) return complain(reply.error());

  if (reply->silent_status) return *reply->silent_status;

  int status = status_of(reply->verdict);
  if (reply->remark) complain(*reply->remark);
  for (const auto& problem : reply->unwritten) status = complain(problem);
  if (const auto problem = arguments->output.write(reply->text)) status = complain(*problem);

  reply->farewell(status);
  os::release_interrupt();
  const auto& traced = reply->traced;
  // A shell ends its loop only if we too die of the interrupt.
  if (traced.signal == SIGINT) std::raise(SIGINT);
  if (traced.signal != 0) return 128 + traced.signal;
  return traced.status != 0 ? traced.status : status;
}

}  // namespace
}  // namespace cudasmoke::cli

int main(int count, char** values) {
  using namespace cudasmoke;
  try {
    if (count == 2 && std::string_view(values[1]) == worker_argument) worker::worker_main();
    return cli::run_program({values, values + count});
  } catch (const std::exception& error) {
    // Out of processes, descriptors or memory: nothing is known about the GPU.
    cli::complain({error.what()});
    return cli::status_of(Verdict::inconclusive);
  }
}
