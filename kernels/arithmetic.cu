#include "numbers.hpp"

using namespace cudasmoke::kernels;

namespace {

// The addend is a literal: with three register operands an FMA can stall on a register bank.
template <class T>
__device__ void run_chains(T* sums, T factor, unsigned rounds) {
  T chain[fma_chains];
#pragma unroll
  for (unsigned i = 0; i < fma_chains; ++i) chain[i] = static_cast<T>(fma_start(threadIdx.x, i));
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned step = 0; step < fma_steps_per_round; ++step) {
#pragma unroll
      for (T& value : chain) value = fma(value, factor, static_cast<T>(fma_addend));
    }
  }
  T sum = 0;
#pragma unroll
  for (const T value : chain) sum += value;
  sums[blockIdx.x * fma_threads + threadIdx.x] = sum;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(fma_threads)
    cudasmoke_fma_fp32(float* sums, float factor, unsigned rounds) {
  run_chains(sums, factor, rounds);
}

extern "C" __global__ void __launch_bounds__(fma_threads)
    cudasmoke_fma_fp64(double* sums, double factor, unsigned rounds) {
  run_chains(sums, factor, rounds);
}

// A thread writes eight bytes of random elements.
extern "C" __global__ void __launch_bounds__(fill_threads)
    cudasmoke_fill(std::uint64_t* data, Format format, std::uint64_t seed, Arrangement arrangement,
                   Signs signs) {
  const unsigned index = blockIdx.x * fill_threads + threadIdx.x;
  const unsigned count = 8 / format.bytes();
  std::uint64_t packed = 0;
  for (unsigned i = 0; i < count; ++i) {
    const auto bits = random_bits(format, seed, arrangement(index * count + i), signs);
    packed |= bits << (8 * format.bytes() * i);
  }
  data[index] = packed;
}

// The least that a kernel can do and still show that it ran.
extern "C" __global__ void cudasmoke_store(unsigned* place, unsigned value) { *place = value; }
