#pragma once

#include <deque>

#include "worker/workloads/operands.hpp"

namespace cudasmoke::worker::workloads {

/// Work of a library whose result is too large to compute again on the CPU.
///
/// Some spots are, which shows that it is the right computation. Every element is then held against
/// a twin: the same work with the places along one axis exchanged, so that another multiprocessor,
/// other lanes and another address make it. The two must agree bit for bit.
///
/// A library may sum in an order that depends on the tile, so that far twins differ in their
/// rounding. Each is then held against a near twin, which leaves every element in its tile.
class Product : public probes::Workload {
 public:
  const gpu::Buffer& output() const override { return result_; }
  probes::Comparison verify() override;

  /// Times one run, and gives the count that makes a round of about 0.12 s.
  unsigned twins_of_a_round();
  /// Draws fresh operands. With `has_positive_rounds`, only the second of each cycle has mixed
  /// signs.
  void start_round();
  static constexpr unsigned rounds_of_a_cycle = 3;
  /// Queues their product and `count` twins of it.
  void enqueue_twins(unsigned count);
  /// Waits for those, and gives what was wrong in them.
  probes::Comparison take_twins();

 protected:
  /// The strides of the axes along which a tensor is rearranged; 0 for one that it lacks.
  struct Axes {
    std::size_t far = 0;
    std::size_t near = 0;
  };
  struct Operand {
    RandomValues values;
    gpu::Buffer buffer;
    Axes axes;
  };

  /// `type` is that of the operands. check_spots explains `tolerance`.
  Product(BenchGpu& bench, std::string type, double tolerance);

  const Operand& new_operand(const RandomValues& values, std::size_t count, Axes axes);
  /// The far axis has `far_places`, a power of two, and the near one a multiple of eight.
  void* new_result(kernels::Format format, std::size_t count, Axes axes, std::size_t far_places);
  void draw_operands(kernels::Signs signs = kernels::Signs::mixed);
  /// Of the result that was verified last.
  std::uint64_t checksum() const { return checksum_; }

  BenchGpu& bench;
  std::deque<Operand> operands;
  std::vector<Spot> spots;
  bool gives_the_same_bits = true;  ///< for the same input
  /// Terms of mixed signs cancel, which keeps their low bits in the sum. Positive ones make large
  /// sums and toggle fewer bits, so that the card runs at a higher clock within its power limit.
  bool has_positive_rounds = false;

 private:
  struct Masks {
    std::uint32_t far = 0;
    std::uint32_t near = 0;
    bool operator==(const Masks&) const = default;
  };
  static kernels::Arrangement arrangement(Axes axes, Masks masks);

  void arrange(Masks masks);
  void add_checksum(unsigned slot);
  void keep_as_reference();
  void enqueue_twin(Masks masks, double tolerance = -1);
  void name_the_wrong_one(kernels::WrongWord& word);
  probes::Comparison check_twins();

  std::string type_;
  double tolerance_;
  double typical_ = 0;  ///< the size of a result
  kernels::Format format_{};
  Axes axes_;
  Masks far_;
  gpu::Buffer result_;
  gpu::Buffer reference_;
  gpu::Buffer tally_;
  Masks masks_;  ///< of the operands as they lie
  Masks reference_masks_;
  unsigned rounds_ = 0;
  unsigned twins_ = 0;
  unsigned checksums_ = 0;
  bool order_depends_on_tile_ = false;
  std::uint64_t checksum_ = 0;
};

}  // namespace cudasmoke::worker::workloads
