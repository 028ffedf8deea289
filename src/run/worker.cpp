#include "run/worker.hpp"

#include "record/json.hpp"

namespace cudasmoke::run {

Worker::Worker(const std::string& program, const Job& job, const Environment& environment,
               const std::string& directory)
    : child_({{program, worker_argument}, environment, encode(job), directory}) {}

std::optional<Event> Worker::next(os::Clock::time_point deadline) {
  // What does not decode is a library writing to a descriptor that is not its own. Whatever that
  // garbles never arrives, and a stage without a result does not pass.
  while (const auto message = child_.receive(deadline)) {
    auto event = decode_event(*message);
    if (!event) continue;
    if (const auto* step = std::get_if<Step>(&*event)) step_ = *step;
    return std::move(*event);
  }
  return std::nullopt;
}

void Worker::send(const Order& order) { child_.send(encode_order(order)); }

Failure Worker::failure() {
  return {.kind = ending().timed_out ? FailureKind::timeout : FailureKind::crash,
          .library = step_.library,
          .step = step_.call,
          .code = ending().timed_out ? 0 : ending().signal,
          .message = ending().describe(),
          .standard_error = output()};
}

}  // namespace cudasmoke::run
