#include "worker/workloads/product.hpp"

#include <fmt/format.h>
#include <cmath>

#include "kernels/images.hpp"

namespace cudasmoke::worker::workloads {
namespace {

/// Every tile has a multiple of eight places.
constexpr std::uint32_t near_mask = 7;

}  // namespace

Product::Product(BenchGpu& on, std::string type, double tolerance)
    : bench(on),
      type_(std::move(type)),
      tolerance_(tolerance),
      tally_(on.context().allocate(sizeof(kernels::Tally))) {}

const Product::Operand& Product::new_operand(const RandomValues& values, std::size_t count,
                                             Axes axes) {
  return operands.emplace_back(Operand{values, materialise(bench, values, count), axes});
}

void* Product::new_result(kernels::Format format, std::size_t count, Axes axes,
                          std::size_t far_places) {
  format_ = format;
  axes_ = axes;
  far_ = {static_cast<std::uint32_t>(fresh_seed() % far_places | far_places / 2 | 1U)};
  result_ = bench.context().allocate(count * format.bytes());
  reference_ = bench.context().allocate(result_.bytes);
  return result_.pointer();
}

kernels::Arrangement Product::arrangement(Axes axes, Masks masks) {
  return {{static_cast<std::uint32_t>(axes.far), masks.far},
          {static_cast<std::uint32_t>(axes.near), masks.near}};
}

void Product::draw_operands(kernels::Signs signs) {
  masks_ = {};
  for (auto& operand : operands) {
    operand.values.seed = fresh_seed();
    operand.values.signs = signs;
    fill(bench, operand.buffer, operand.values);
  }
}

void Product::arrange(Masks masks) {
  if (std::exchange(masks_, masks) == masks) return;
  for (const auto& operand : operands) {
    if (operand.axes.far != 0 || operand.axes.near != 0)
      fill(bench, operand.buffer, operand.values, arrangement(operand.axes, masks));
  }
}

void Product::add_checksum(unsigned slot) {
  const auto in_a_quad = sizeof(kernels::Quad) / format_.bytes();
  bench.context().launch(bench.kernel(cudasmoke_memory_fatbin, "cudasmoke_checksum"),
                         {tiles_in(result_), kernels::read_threads}, result_.address(),
                         arrangement({axes_.far / in_a_quad, axes_.near / in_a_quad}, masks_), slot,
                         tally_.address());
}

void Product::keep_as_reference() {
  bench.driver().cuMemsetD8_v2(tally_.address(), 0, tally_.bytes);
  bench.driver().cuMemcpyDtoDAsync_v2(reference_.address(), result_.address(), result_.bytes,
                                      bench.context().stream());
  add_checksum(0);
  reference_masks_ = masks_;
  twins_ = checksums_ = 0;
}

void Product::enqueue_twin(Masks masks, double tolerance) {
  arrange(masks);
  enqueue();
  ++twins_;
  // A checksum reads the result once, and is all that a right one costs. It cannot follow elements
  // that move within a quad.
  const bool has_checksum = tolerance < 0 && (masks.near == 0 || axes_.near > 1);
  if (has_checksum) add_checksum(++checksums_);
  const kernels::Twin twin{
      format_, static_cast<std::uint32_t>(result_.bytes / format_.bytes()),
      arrangement(axes_, {masks.far ^ reference_masks_.far, masks.near ^ reference_masks_.near}),
      tolerance};
  bench.context().launch(bench.kernel(cudasmoke_memory_fatbin, "cudasmoke_compare"),
                         {kernels::twin_blocks, kernels::read_threads}, result_.address(),
                         reference_.address(), twin, has_checksum ? checksums_ : 0,
                         tally_.address());
}

/// Two results that differ do not say which is wrong. A third, from yet another place, does.
void Product::name_the_wrong_one(kernels::WrongWord& word) {
  const auto element = arrangement(axes_, reference_masks_)(static_cast<std::uint32_t>(word.place));
  arrange({reference_masks_.far, reference_masks_.near ^ 2U});
  enqueue();
  bench.context().synchronise();
  std::uint64_t third = 0;
  bench.driver().cuMemcpyDtoH_v2(
      &third,
      result_.address() + std::size_t{arrangement(axes_, masks_)(element)} * format_.bytes(),
      format_.bytes());
  if (third == word.found) std::swap(word.expected, word.found);
}

probes::Comparison Product::take_twins() {
  bench.context().synchronise();
  auto tally = bench.context().download<kernels::Tally>(tally_).front();
  checksum_ = tally.checksums[0];
  const std::uint64_t elements = twins_ * (result_.bytes / format_.bytes());
  const auto sums = std::span(tally.checksums).first(1 + checksums_);
  if (tally.wrong == 0) {
    // No result has a checksum of 0, unless the kernel that makes it has not run.
    if (tally.checked == elements && checksum_ != 0 &&
        std::ranges::count(sums, checksum_) == std::ssize(sums))
      return {.elements = elements};
    return {.elements = elements,
            .wrong = 1,
            .first_wrong = "the kernels that check the result do not agree"};
  }
  auto& word = tally.examples[0];
  name_the_wrong_one(word);
  return probes::with_wrong_values(elements,
                                   {.type = type_,
                                    .count = tally.wrong,
                                    .place = fmt::format("element {}", word.place),
                                    .wanted = probes::bits_text(word.expected, format_.bytes()),
                                    .found = probes::bits_text(word.found, format_.bytes())});
}

/// The result is in place, and is that of the operands as they lie.
probes::Comparison Product::check_twins() {
  const double rounding = tolerance_ * typical_;
  keep_as_reference();
  enqueue_twin(far_, gives_the_same_bits ? -1 : rounding);
  auto strict = take_twins();
  if (strict.details.empty() || !gives_the_same_bits) return strict;

  // The library is the cause only if each of the two comes again, and is its own near twin.
  arrange({});
  const auto reference = checksum_;
  enqueue();
  keep_as_reference();
  enqueue_twin({0, near_mask});
  enqueue_twin(far_, rounding);
  if (take_twins().wrong != 0 || checksum_ != reference) return strict;
  keep_as_reference();
  enqueue_twin({far_.far, near_mask});
  if (take_twins().wrong != 0 || std::exchange(checksum_, reference) == reference) return strict;
  order_depends_on_tile_ = true;
  return {.elements = strict.elements};
}

probes::Comparison Product::verify() {
  auto comparison = check_result(bench, result_, format_, spots, tolerance_);
  typical_ = std::sqrt(std::ranges::max(spots, {}, &Spot::sum_of_squares).sum_of_squares);
  auto twins = check_twins();
  arrange({});
  comparison.elements = 0;
  merge(twins, comparison);
  return twins;
}

unsigned Product::twins_of_a_round() {
  constexpr double round_seconds = 0.12;
  const double seconds = bench.timer().time([&] { enqueue(); }, 1, Timing::gpu, [] {});
  return static_cast<unsigned>(
      std::clamp<double>(round_seconds / seconds - 1, 1, kernels::Tally::most_twins));
}

void Product::start_round() {
  const bool is_positive = has_positive_rounds && rounds_++ % rounds_of_a_cycle != 1;
  draw_operands(is_positive ? kernels::Signs::positive : kernels::Signs::mixed);
}

void Product::enqueue_twins(unsigned count) {
  enqueue();
  keep_as_reference();
  const auto masks = order_depends_on_tile_ ? Masks{0, near_mask} : far_;
  while (twins_ < count) enqueue_twin(masks);
}

}  // namespace cudasmoke::worker::workloads
