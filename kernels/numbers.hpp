#pragma once

#include <cstdint>
#include <cstring>

#include "patterns.hpp"

// Random operands in any floating-point format. An element follows from its index alone, so the
// host can compute a reference without holding or fetching the operands.
namespace cudasmoke::kernels {

struct Format {
  unsigned exponent_bits;
  unsigned mantissa_bits;

  CUDASMOKE_SHARED unsigned bytes() const { return (1 + exponent_bits + mantissa_bits) / 8; }
  CUDASMOKE_SHARED unsigned bias() const { return (1U << (exponent_bits - 1)) - 1; }
};

constexpr Format fp64{11, 52};
constexpr Format fp32{8, 23};
constexpr Format fp16{5, 10};
constexpr Format bf16{8, 7};
constexpr Format fp8{4, 3};

/// The bits of an element. Values are close to normally distributed with variance 1, as a
/// network's are: power, and with it the clock, depends on how many bits toggle.
CUDASMOKE_SHARED std::uint64_t random_bits(Format format, std::uint64_t seed, std::uint64_t index) {
  std::uint64_t hash = seed + index * 0x9e3779b97f4a7c15ULL;  // SplitMix64
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111ebULL;
  hash ^= hash >> 31U;
  const auto sum = static_cast<int>((hash & 0xffffU) + (hash >> 16U & 0xffffU) +
                                    (hash >> 32U & 0xffffU) + (hash >> 48U));
  const double value = (sum - 2 * 0xffff) * (1.7320508075688772 / 65536);

  // Cuts the mantissa short, and makes zero of what would be subnormal.
  std::uint64_t wide = 0;
  memcpy(&wide, &value, sizeof wide);
  const auto exponent =
      static_cast<int>(wide >> 52U & 0x7ffU) - 1023 + static_cast<int>(format.bias());
  if (exponent <= 0 || value == 0) return 0;
  return (wide >> 63U) << (format.exponent_bits + format.mantissa_bits) |
         static_cast<std::uint64_t>(exponent) << format.mantissa_bits |
         (wide & 0xfffffffffffffULL) >> (52 - format.mantissa_bits);
}

constexpr unsigned fill_threads = 256;

// The FMA kernels: each thread runs independent chains of x = x * factor + addend. The factor is
// just short of -1, so every bit keeps changing and an early error survives to the end.
constexpr unsigned fma_threads = 256;
constexpr unsigned fma_blocks_per_multiprocessor = 16;
constexpr unsigned fma_chains = 8;
constexpr unsigned fma_steps_per_round = 128;
constexpr unsigned fma_distinct_threads = 8;
constexpr double fma_factor = -0.99999;
constexpr double fma_addend = 0.37;

CUDASMOKE_SHARED unsigned fma_start(unsigned thread, unsigned chain) {
  return thread % fma_distinct_threads * fma_chains + chain + 1;
}

}  // namespace cudasmoke::kernels
