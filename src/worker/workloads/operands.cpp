#include "worker/workloads/operands.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "kernels/images.hpp"

namespace cudasmoke::worker::workloads {

void fill(BenchGpu& bench, const gpu::Buffer& buffer, const RandomValues& values,
          kernels::Arrangement arrangement) {
  const auto blocks = buffer.bytes / sizeof(std::uint64_t) / kernels::fill_threads;
  bench.context().launch(bench.kernel(cudasmoke_arithmetic_fatbin, "cudasmoke_fill"),
                         {static_cast<unsigned>(blocks), kernels::fill_threads}, buffer.address(),
                         values.format, values.seed, arrangement, values.signs);
}

gpu::Buffer materialise(BenchGpu& bench, const RandomValues& values, std::size_t count) {
  auto buffer = bench.context().allocate(count * values.format.bytes());
  fill(bench, buffer, values);
  return buffer;
}

std::vector<std::size_t> scattered(std::size_t count, std::size_t size) {
  std::mt19937_64 generator(fresh_seed());
  count = std::min(count, size);
  std::vector<std::size_t> indices(count);
  for (std::size_t i = 0; i < count; ++i)
    indices[i] = i * size / count + generator() % (size / count);
  indices.front() = 0;
  indices.back() = size - 1;
  return indices;
}

probes::Comparison check_spots(const gpu::Context& context, const gpu::Buffer& result,
                               kernels::Format format, const std::vector<Spot>& spots,
                               double tolerance) {
  probes::Comparison comparison{.elements = spots.size(), .tolerance = tolerance};
  for (const auto& spot : spots) {
    std::uint64_t bits = 0;
    context.driver().cuMemcpyDtoH_v2(&bits, result.address() + spot.index * format.bytes(),
                                     format.bytes());
    const double found = decode(format, bits);
    const double error = std::abs(found - spot.sum);
    const double last_place =
        std::ldexp(std::abs(spot.sum), -static_cast<int>(format.mantissa_bits));
    const double typical = std::sqrt(spot.sum_of_squares);
    if (error <= tolerance * typical + last_place) {
      if (typical > 0)
        comparison.max_error = std::max(comparison.max_error, (error - last_place) / typical);
    } else if (comparison.wrong++ == 0) {
      comparison.first_wrong =
          fmt::format("element {} is {:.7g} and should be {:.7g}", spot.index, found, spot.sum);
    }
  }
  return comparison;
}

probes::Comparison check_result(BenchGpu& bench, const gpu::Buffer& result, kernels::Format format,
                                const std::vector<Spot>& spots, double tolerance) {
  Checker checker(bench);
  if (format.exponent_bits != 0) checker.for_poison(result, format.bytes(), format.exponent_bits);
  auto comparison = checker.take_result();
  const auto step = bench.tracer().in_one_step(bench.driver().name(), "cuMemcpyDtoH_v2");
  merge(comparison, check_spots(bench.context(), result, format, spots, tolerance));
  return comparison;
}

}  // namespace cudasmoke::worker::workloads
