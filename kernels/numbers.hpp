#pragma once

#include <cmath>
#include <cstdint>

#include "patterns.hpp"

// Random operands in any floating-point format. An element follows from its index alone, so the
// host can compute a reference without holding or fetching the operands.
namespace cudasmoke::kernels {

/// One without an exponent is a signed integer.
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
constexpr Format int32{0, 31};
constexpr Format int8{0, 7};

/// Infinity counts as NaN.
CUDASMOKE_SHARED double decode(Format format, std::uint64_t bits) {
  const unsigned spare_bits = 63 - format.exponent_bits - format.mantissa_bits;
  if (format.exponent_bits == 0)
    return static_cast<double>(static_cast<std::int64_t>(bits << spare_bits) >> spare_bits);
  const std::uint64_t all_exponent_bits = (1U << format.exponent_bits) - 1;
  const auto exponent = bits >> format.mantissa_bits & all_exponent_bits;
  const auto mantissa = bits & ((std::uint64_t{1} << format.mantissa_bits) - 1);
  const bool is_negative = bits << spare_bits >> 63U != 0;
  if (exponent == all_exponent_bits) return NAN;
  if (exponent == 0) {
    const int scale = 1 - static_cast<int>(format.bias() + format.mantissa_bits);
    return ldexp(static_cast<double>(mantissa), scale) * (is_negative ? -1 : 1);
  }
  return bits_as<double>(std::uint64_t{is_negative} << 63U |
                         (exponent + 1023 - format.bias()) << 52U |
                         mantissa << (52 - format.mantissa_bits));
}

/// Only floating-point values can be made positive.
enum class Signs : std::uint32_t { mixed, positive };

/// The bits of an element. Values are close to normally distributed with variance 1, as a
/// network's are: power, and with it the clock, depends on how many bits toggle.
CUDASMOKE_SHARED std::uint64_t random_bits(Format format, std::uint64_t seed, std::uint64_t index,
                                           Signs signs = Signs::mixed) {
  std::uint64_t hash = seed + index * 0x9e3779b97f4a7c15ULL;  // SplitMix64
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111ebULL;
  hash ^= hash >> 31U;
  if (format.exponent_bits == 0) return hash >> (63 - format.mantissa_bits);
  const auto sum = static_cast<int>((hash & 0xffffU) + (hash >> 16U & 0xffffU) +
                                    (hash >> 32U & 0xffffU) + (hash >> 48U));
  const double value = (sum - 2 * 0xffff) * (1.7320508075688772 / 65536);

  // Cuts the mantissa short, and makes zero of what would be subnormal.
  const auto wide = bits_as<std::uint64_t>(value);
  const auto exponent =
      static_cast<int>(wide >> 52U & 0x7ffU) - 1023 + static_cast<int>(format.bias());
  if (exponent <= 0 || value == 0) return 0;
  const std::uint64_t sign = signs == Signs::mixed ? wide >> 63U : 0;
  return sign << (format.exponent_bits + format.mantissa_bits) |
         static_cast<std::uint64_t>(exponent) << format.mantissa_bits |
         (wide & 0xfffffffffffffULL) >> (52 - format.mantissa_bits);
}

/// Exchanges the places along one axis of a tensor: place i goes to i ^ mask.
struct Swap {
  std::uint32_t stride = 0;  ///< of the axis, in elements; 0 for a tensor that lacks it
  std::uint32_t mask = 0;

  CUDASMOKE_SHARED std::uint32_t operator()(std::uint32_t index) const {
    if (stride == 0 || mask == 0) return index;
    const std::uint32_t place = index / stride;
    return index + ((place ^ mask) - place) * stride;
  }
};

/// Where the elements of a tensor lie. Applied twice, it gives the index back.
struct Arrangement {
  Swap far;
  Swap near;

  CUDASMOKE_SHARED std::uint32_t operator()(std::uint32_t index) const { return far(near(index)); }
};

/// What a quad adds to a checksum. The weights are odd, so a change of one word always shows.
CUDASMOKE_SHARED std::uint64_t checksum_of(Quad quad, std::uint32_t place) {
  const std::uint32_t weight = place * 0x9e3779b1U << 3U;
  return std::uint64_t{quad.x} * (weight + 0x85ebca6bU) +
         std::uint64_t{quad.y} * (weight + 0xc2b2ae35U) +
         std::uint64_t{quad.z} * (weight + 0x27d4eb2fU) +
         std::uint64_t{quad.w} * (weight + 0x165667b1U);
}

/// How a result is held against the same one in another arrangement.
struct Twin {
  Format format;
  std::uint32_t elements;
  Arrangement arrangement;  ///< of the one against the other
  double tolerance;         ///< besides the last place; under 0, every bit must be the same

  CUDASMOKE_SHARED bool agree(std::uint64_t one, std::uint64_t other) const {
    if (one == other || tolerance < 0) return one == other;
    const double value = decode(format, one);
    return fabs(value - decode(format, other)) <=
           tolerance + ldexp(fabs(value), -static_cast<int>(format.mantissa_bits));
  }
};

constexpr unsigned fill_threads = 256;
constexpr unsigned twin_blocks = 1024;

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
