#pragma once

#include <vector>

#include "kernels/numbers.hpp"
#include "worker/workloads/checking.hpp"

// Large random operands, and how a result that is too large to compute again on the CPU is checked.
namespace cudasmoke::worker::workloads {

/// Random numbers whose values the host knows without fetching them.
struct RandomValues {
  kernels::Format format;
  std::uint64_t seed = fresh_seed();
  kernels::Signs signs = kernels::Signs::mixed;

  double operator[](std::uint64_t index) const {
    return decode(format, kernels::random_bits(format, seed, index, signs));
  }
};

/// Queues the writing of the first values over a buffer on the GPU.
void fill(BenchGpu& bench, const gpu::Buffer& buffer, const RandomValues& values,
          kernels::Arrangement arrangement = {});
/// A new buffer that holds the first `count` values.
gpu::Buffer materialise(BenchGpu& bench, const RandomValues& values, std::size_t count);

/// One element of a result, summed in float64.
struct Spot {
  std::uint64_t index = 0;
  double sum = 0;
  double sum_of_squares = 0;

  void add(double term) {
    sum += term;
    sum_of_squares += term * term;
  }
};

/// `count` indices below `size`: the first, the last, and one from each equal stretch between.
std::vector<std::size_t> scattered(std::size_t count, std::size_t size);

/// Rounding errors add up like the terms themselves, as a random walk, so `tolerance` is relative
/// to the root of the terms' squares. That is also the size of a typical result: a worst-case bound
/// would be larger than the result once there are thousands of terms.
probes::Comparison check_spots(const gpu::Context& context, const gpu::Buffer& result,
                               kernels::Format format, const std::vector<Spot>& spots,
                               double tolerance);

/// The spots, and that every other element was written and is finite.
probes::Comparison check_result(BenchGpu& bench, const gpu::Buffer& result, kernels::Format format,
                                const std::vector<Spot>& spots, double tolerance);

}  // namespace cudasmoke::worker::workloads
