#pragma once

#include <optional>
#include <string>

#include "os/child.hpp"
#include "record/protocol.hpp"

namespace cudasmoke::run {

/// The parent's side of one worker.
class Worker {
 public:
  Worker(const std::string& program, const Job& job, const Environment& environment,
         const std::string& directory = "");

  /// The next event, or nothing once the worker has ended. At `deadline` it is killed.
  std::optional<Event> next(os::Clock::time_point deadline);

  void send(const Order& order);

  const Step& last_step() const { return step_; }
  std::string output() { return child_.output(); }
  /// Valid once `next` has returned nothing.
  const Ending& ending() const { return child_.ending(); }
  /// Its ending as a failure of the step that it announced last.
  Failure failure();

 private:
  os::Child child_;
  Step step_{"cudasmoke", "start-up"};
};

}  // namespace cudasmoke::run
