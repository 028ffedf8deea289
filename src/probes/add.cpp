#include "probes/add.hpp"

#include <fmt/format.h>

#include "kernels/images.hpp"

namespace cudasmoke::probes {
namespace {

gpu::Object load_add(const gpu::Session& session) {
  try {
    return session.load_module(cudasmoke_add_ptx);
  } catch (const gpu::Error& error) {
    if (error.failure.code != gpu::cu::jit_disabled) throw;
    return session.load_module(cudasmoke_add_fatbin);
  }
}

}  // namespace

Add::Add(gpu::Session& session)
    : session_(session),
      module_(load_add(session)),
      kernel_(session.kernel(module_, kernel_name)),
      sum_(session.allocate(sizeof(int))) {}

void Add::enqueue() { session_.launch(kernel_, {}, 10, 32, sum_.address()); }

Comparison Add::verify() {
  const int sum = session_.download<int>(sum_).at(0);
  if (sum == 42) return {.elements = 1};
  return {.elements = 1, .wrong = 1, .first_wrong = fmt::format("10 + 32 came back as {}", sum)};
}

}  // namespace cudasmoke::probes
