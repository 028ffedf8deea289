// Runs each of our kernels once, on buffers small enough for compute-sanitizer.
#include <gmock/gmock.h>

#include <cmath>

#include "gpu/devices.hpp"
#include "kernels/images.hpp"
#include "probes/add.hpp"
#include "probes/conv.hpp"
#include "workloads/checking.hpp"
#include "workloads/operands.hpp"

namespace cudasmoke::workloads {
namespace {

using testing::Each;

class Kernels : public testing::Test {
 protected:
  template <class T>
  std::vector<T> run_fma(const char* name) {
    const auto sums = session.allocate(2 * kernels::fma_threads * sizeof(T));
    session.poison(sums);
    session.launch(rig.kernel(cudasmoke_arithmetic_fatbin, name), {2, kernels::fma_threads},
                   sums.address(), T{0.5}, 2U);
    return session.download<T>(sums);
  }

  gpu::Journal journal = [](std::string_view, std::string_view) {};
  Rig rig{{.plan = {.driver = driver_soname},
           .device = gpu::list_gpus({driver_soname, journal}).front()},
          journal};
  gpu::Session& session = rig.session();
};

TEST_F(Kernels, OfTheStages) {
  probes::Add add(session);
  EXPECT_EQ(probes::run_checked(session, add).comparison.elements, 1U);
  const auto problem = probes::conv_problem(1);
  EXPECT_EQ(probes::run_checked(session, *probes::own_conv(session, problem)).comparison.wrong, 0U);
}

TEST_F(Kernels, WriteCopyReadAndCheck) {
  const auto from = session.allocate(mebibyte);
  const auto to = session.allocate(mebibyte);
  const auto pattern = random_pattern();
  const unsigned tiles = tiles_in(to);
  PatternWriter{rig}(from, pattern);
  session.launch(rig.kernel(cudasmoke_memory_fatbin, "cudasmoke_copy"),
                 {tiles * (kernels::tile_quads / 128), 128}, from.address(), to.address());
  EXPECT_EQ(check_pattern(rig, to, pattern).wrong, 0U);
  EXPECT_GT(check_pattern(rig, to, random_pattern()).wrong, 0U);

  const auto verdicts = session.allocate(2 * tiles * sizeof(unsigned));
  session.poison(verdicts);
  session.launch(rig.kernel(cudasmoke_memory_fatbin, "cudasmoke_read"),
                 {2 * tiles, kernels::read_threads}, to.address(), tiles, pattern.seed,
                 verdicts.address());
  EXPECT_THAT(session.download<unsigned>(verdicts), Each(0U));
}

TEST_F(Kernels, FillCompareAndFindPoison) {
  const RandomValues values{kernels::fp16};
  const auto result = materialise(rig, values, 1U << 16U);
  const auto right = materialise(rig, values, 1U << 16U);
  Checker checker(rig);
  checker.against_buffer(result, right);
  EXPECT_EQ(checker.take_result().wrong, 0U);
  checker.for_poison(result, values.format.bytes(), values.format.exponent_bits);
  EXPECT_EQ(checker.take_result().wrong, result.bytes / 4);
}

TEST_F(Kernels, Arithmetic) {
  const auto is_finite = testing::Truly([](double value) { return std::isfinite(value); });
  EXPECT_THAT(run_fma<float>("cudasmoke_fma_fp32"), Each(is_finite));
  EXPECT_THAT(run_fma<double>("cudasmoke_fma_fp64"), Each(is_finite));
}

TEST_F(Kernels, OfTheTimer) {
  const auto place = session.allocate(sizeof(unsigned));
  auto* const store = rig.kernel(cudasmoke_arithmetic_fatbin, "cudasmoke_store");
  const auto enqueue = [&] { session.launch(store, {}, place.address(), 7U); };
  rig.timer().start_counting_cycles();
  EXPECT_GT(rig.timer().time(enqueue, 2, measure::Timing::gpu, [] {}), 0);
  EXPECT_TRUE(rig.timer().clock_hz());
  EXPECT_THAT(session.download<unsigned>(place), Each(7U));
}

}  // namespace
}  // namespace cudasmoke::workloads
