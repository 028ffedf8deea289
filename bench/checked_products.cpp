// What checking costs `burn`: each type's products with their twins, beside the same ones
// unchecked. It exits with 1 if the checked ones run at under 0.95 of the others.
#include <fmt/format.h>

#include <iostream>

#include "worker/gpu/devices.hpp"
#include "worker/workloads/prepare.hpp"
#include "worker/workloads/product.hpp"

namespace cudasmoke::worker::workloads {
namespace {

/// The two take turns, so that they meet the same power limit and the same heat.
bool compare(BenchGpu& bench, const Benchmark& row) {
  const auto prepared = prepare(bench, row);
  auto& product = dynamic_cast<Product&>(*prepared.workload);
  probes::run_checked(bench.context(), product);
  const unsigned twins = product.twins_of_a_round();
  constexpr int turns = 4;
  constexpr unsigned rounds = Product::rounds_of_a_cycle;
  std::array<double, 2> seconds{};
  for (int turn = -1; turn < 2 * turns; ++turn) {
    const bool checks = (turn + 1) / 2 % 2 == 0;
    const measure::Stopwatch watch;
    for (unsigned round = 0; round < rounds; ++round) {
      product.start_round();
      if (checks) product.enqueue_twins(twins);
      for (unsigned run = 0; !checks && run <= twins; ++run) product.enqueue();
      if (checks && product.take_twins().wrong != 0) throw std::runtime_error("a product is wrong");
    }
    bench.context().synchronise();
    if (turn >= 0) seconds.at(checks ? 1 : 0) += watch.seconds();
  }
  const auto rate = [&](double time) {
    return quantity(turns * rounds * (1 + twins) * prepared.amount / time, symbol_of(row.unit));
  };
  std::cout << fmt::format("{:14}{:>14} unchecked {:>14} checked  {:.3f}\n", row.id,
                           rate(seconds[0]), rate(seconds[1]), seconds[0] / seconds[1]);
  return seconds[0] >= 0.95 * seconds[1];
}

}  // namespace
}  // namespace cudasmoke::worker::workloads

int main(int count, char** values) try {
  using namespace cudasmoke;
  if (count != 2) throw std::runtime_error("usage: cudasmoke-checked-products libcublas.so.MAJOR");
  const worker::gpu::CallTracer tracer;
  worker::workloads::BenchGpu bench(
      {.plan = {driver_soname, {{"libcublas", values[1]}}},
       .device = worker::gpu::list_gpus({driver_soname, tracer}).front()},
      tracer);
  bool met = true;
  for (const auto& row : burn_loads()) {
    try {
      if (row.prepare) met = worker::workloads::compare(bench, row) && met;
    } catch (const worker::gpu::Unavailable& unavailable) {
      std::cout << row.id << ": " << unavailable.reason << "\n";
    }
  }
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
