#pragma once

#include <optional>
#include <string>

#include "core/protocol.hpp"
#include "process/child.hpp"

namespace cudasmoke::check {

/// The argument that makes the program a worker.
inline constexpr const char* worker_argument = "--internal-worker";

/// The worker's side: reads a job from standard input, does it, and ends the process.
[[noreturn]] void worker_main();

/// The parent's side of one worker.
class Worker {
 public:
  Worker(const std::string& program, const Job& job, const Environment& environment,
         const std::string& directory = "");

  /// The next event, or nothing once the worker has ended. At `deadline` it is killed.
  std::optional<Event> next(process::Clock::time_point deadline);

  const Step& last_step() const { return step_; }
  std::string output() { return child_.output(); }
  /// Valid once `next` has returned nothing.
  const process::Ending& ending() const { return child_.ending(); }
  /// Its ending as a failure of the step that it announced last.
  Failure failure();

 private:
  process::Child child_;
  Step step_{"cudasmoke", "start-up"};
};

}  // namespace cudasmoke::check
