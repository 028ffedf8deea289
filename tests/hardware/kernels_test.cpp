// Runs each of our kernels once, on buffers small enough for compute-sanitizer.
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/images.hpp"
#include "worker/gpu/devices.hpp"
#include "worker/probes/add.hpp"
#include "worker/probes/conv.hpp"
#include "worker/workloads/checking.hpp"
#include "worker/workloads/product.hpp"
#include "worker/workloads/screen.hpp"

namespace cudasmoke::worker::workloads {
namespace {

using testing::Each;

class Kernels : public testing::Test {
 protected:
  template <class T>
  std::vector<T> run_fma(const char* name) {
    const auto sums = context.allocate(2 * kernels::fma_threads * sizeof(T));
    context.poison(sums);
    context.launch(bench.kernel(cudasmoke_arithmetic_fatbin, name), {2, kernels::fma_threads},
                   sums.address(), T{0.5}, 2U);
    return context.download<T>(sums);
  }

  gpu::CallTracer tracer;
  BenchGpu bench{{.plan = {.driver = driver_soname},
                  .device = gpu::list_gpus({driver_soname, tracer}).front()},
                 tracer};
  gpu::Context& context = bench.context();
};

TEST_F(Kernels, OfTheStages) {
  probes::Add add(context);
  EXPECT_EQ(probes::run_checked(context, add).comparison.elements, 1U);
  const auto problem = probes::conv_problem(1);
  EXPECT_EQ(probes::run_checked(context, *probes::own_conv(context, problem)).comparison.wrong, 0U);
}

TEST_F(Kernels, WriteCopyReadAndCheck) {
  const auto from = context.allocate(mebibyte);
  const auto to = context.allocate(mebibyte);
  const auto pattern = random_pattern();
  const unsigned tiles = tiles_in(to);
  PatternWriter{bench}(from, pattern);
  context.launch(bench.kernel(cudasmoke_memory_fatbin, "cudasmoke_copy"),
                 {tiles * (kernels::tile_quads / 128), 128}, from.address(), to.address());
  EXPECT_EQ(check_pattern(bench, to, pattern).wrong, 0U);
  EXPECT_GT(check_pattern(bench, to, random_pattern()).wrong, 0U);

  const auto verdicts = context.allocate(2 * tiles * sizeof(unsigned));
  context.poison(verdicts);
  context.launch(bench.kernel(cudasmoke_memory_fatbin, "cudasmoke_read"),
                 {2 * tiles, kernels::read_threads}, to.address(), tiles, pattern.seed,
                 verdicts.address());
  EXPECT_THAT(context.download<unsigned>(verdicts), Each(0U));
}

/// Its result is a copy of its operand, but for one byte at one address.
class Copy : public Product {
 public:
  explicit Copy(BenchGpu& on) : Product(on, "fp16", 0) {
    const auto& values = new_operand({kernels::fp16}, 1U << 16U, {256, 1}).values;
    new_result(kernels::fp16, 1U << 16U, {256, 1}, 256);
    spots.emplace_back().add(values[0]);
  }
  Origin origin() const override { return {}; }
  void enqueue() override {
    bench.driver().cuMemcpyDtoDAsync_v2(output().address(), operands[0].buffer.address(),
                                        output().bytes, bench.context().stream());
    if (is_faulty) bench.driver().cuMemsetD8_v2(output().address() + 2001, 0x77, 1);
  }
  bool is_faulty = false;
};

TEST_F(Kernels, FillChecksumCompareAndFindPoison) {
  Copy copy(bench);
  EXPECT_EQ(probes::run_checked(context, copy).comparison.elements, 1U << 16U);
  copy.is_faulty = true;
  copy.start_round();
  copy.enqueue_twins(3);
  const auto wrong = copy.take_twins().details.at(0);
  EXPECT_EQ(wrong.count, 6U);
  EXPECT_THAT(wrong.found, testing::StartsWith("0x77"));

  context.poison(copy.output());
  Checker checker(bench);
  checker.for_poison(copy.output(), 2, kernels::fp16.exponent_bits);
  EXPECT_EQ(checker.take_result().wrong, copy.output().bytes / 4);
}

TEST_F(Kernels, OfTheScreen) {
  const auto result = Screen(bench).run(kernels::screen::held_values);
  EXPECT_EQ(result.wrong, 0U) << result.first_wrong;
}

TEST_F(Kernels, Arithmetic) {
  const auto is_finite = testing::Truly([](double value) { return std::isfinite(value); });
  EXPECT_THAT(run_fma<float>("cudasmoke_fma_fp32"), Each(is_finite));
  EXPECT_THAT(run_fma<double>("cudasmoke_fma_fp64"), Each(is_finite));
}

TEST_F(Kernels, OfTheTimer) {
  const auto place = context.allocate(sizeof(unsigned));
  auto* const store = bench.kernel(cudasmoke_arithmetic_fatbin, "cudasmoke_store");
  const auto enqueue = [&] { context.launch(store, {}, place.address(), 7U); };
  bench.timer().start_counting_cycles();
  EXPECT_GT(bench.timer().time(enqueue, 2, Timing::gpu, [] {}), 0);
  EXPECT_TRUE(bench.timer().clock_hz());
  EXPECT_THAT(context.download<unsigned>(place), Each(7U));
}

}  // namespace
}  // namespace cudasmoke::worker::workloads
