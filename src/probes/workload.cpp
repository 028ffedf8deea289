#include "probes/workload.hpp"

#include <fmt/format.h>

namespace cudasmoke::probes {

gpu::Error failure_of(const Workload& workload, FailureKind kind, const std::string& message) {
  const auto origin = workload.origin();
  return gpu::Error(
      {.kind = kind, .library = origin.library, .step = origin.call, .message = message});
}

CheckedRun run_checked(const gpu::Session& session, Workload& workload) {
  const auto start = session.create_event();
  const auto stop = session.create_event();
  session.poison(workload.output());
  session.record(start);
  workload.enqueue();
  session.record(stop);
  session.synchronise();
  const auto comparison = workload.verify();
  if (comparison.wrong != 0 || comparison.elements == 0) {
    throw failure_of(workload, FailureKind::wrong_result,
                     fmt::format("gave {} wrong results of {}: {}", comparison.wrong,
                                 comparison.elements, comparison.first_wrong));
  }
  return {comparison, session.seconds_between(start, stop)};
}

}  // namespace cudasmoke::probes
