#include "worker/workloads/operands.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "worker/workloads/memory_test.hpp"

namespace cudasmoke::worker::workloads {
namespace {

TEST(Operands, DecodeKnowsEachFormat) {
  EXPECT_EQ(decode(kernels::fp16, 0xc100), -2.5);
  EXPECT_EQ(decode(kernels::fp16, 0x0001), std::ldexp(1, -24));
  EXPECT_EQ(decode(kernels::bf16, 0x3fc0), 1.5);
  EXPECT_EQ(decode(kernels::fp8, 0x44), 3);
  EXPECT_EQ(decode(kernels::fp32, 0x3e800000), 0.25);
  EXPECT_TRUE(std::isnan(decode(kernels::fp16, 0xffff)));
}

TEST(Operands, EveryFormatHoldsTheSameNormalValuesCutShort) {
  constexpr int count = 20000;
  const RandomValues exact{kernels::fp64, 7};
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    squares += exact[i] * exact[i];
    for (const auto format : {kernels::fp32, kernels::fp16, kernels::bf16, kernels::fp8}) {
      const double last_place =
          std::ldexp(std::abs(exact[i]), -static_cast<int>(format.mantissa_bits));
      const double smallest = std::ldexp(2, -static_cast<int>(format.bias()));
      ASSERT_NEAR((RandomValues{format, 7}[i]), exact[i], std::max(last_place, smallest));
    }
  }
  EXPECT_NEAR(squares / count, 1, 0.05);
}

TEST(Operands, PositiveOnesAreTheMagnitudesOfTheOthers) {
  for (const auto format : {kernels::fp64, kernels::fp32}) {
    const RandomValues mixed{format, 7};
    const RandomValues positive{format, 7, kernels::Signs::positive};
    for (int i = 0; i < 1000; ++i) ASSERT_EQ(positive[i], std::abs(mixed[i]));
  }
}

TEST(Operands, SpotsCoverBothEndsWithoutRepeats) {
  for (const std::size_t size : {2, 24, 25, 8192}) {
    const auto indices = scattered(24, size);
    EXPECT_EQ(indices.front(), 0U);
    EXPECT_EQ(indices.back(), size - 1);
    EXPECT_EQ(std::ranges::adjacent_find(indices, std::greater_equal{}), indices.end());
  }
}

TEST(Patterns, EachIsFollowedByItsInverseAndTheFirstIsTheAddress) {
  const auto patterns = memory_test_patterns();
  for (std::size_t i = 0; i < patterns.size(); i += 2) {
    EXPECT_EQ(kernels::quad_at(patterns[i], 99).z, ~kernels::quad_at(patterns[i + 1], 99).z);
  }
  const auto quad = kernels::quad_at(patterns[0], 0x7f1234567890 / sizeof(kernels::Quad));
  EXPECT_EQ(std::uint64_t{quad.w} << 32U | quad.z, 0x7f1234567898U);
}

}  // namespace
}  // namespace cudasmoke::worker::workloads
