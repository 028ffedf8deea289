#include <fmt/format.h>

#include <limits>

#include "gpu/runtime.hpp"
#include "kernels/images.hpp"
#include "workloads/checking.hpp"
#include "workloads/prepare.hpp"

namespace cudasmoke::workloads {
namespace {

class Read : public probes::Workload {
 public:
  Read(Rig& rig, std::size_t bytes, unsigned rounds)
      : session_(rig.session()),
        kernel_(rig.kernel(cudasmoke_memory_fatbin, name)),
        data_(rig.session().allocate(bytes)),
        blocks_(tiles_in(data_) * rounds),
        any_wrong_(rig.session().allocate(blocks_ * sizeof(unsigned))) {
    PatternWriter{rig}(data_, pattern_);
  }

  Origin origin() const override { return {session_.driver().name(), name}; }
  const gpu::Buffer& output() const override { return any_wrong_; }

  void enqueue() override {
    session_.launch(kernel_, {blocks_, kernels::read_threads}, data_.address(), tiles_in(data_),
                    pattern_.seed, any_wrong_.address());
  }

  probes::Comparison verify() override {
    const auto verdicts = session_.download<unsigned>(any_wrong_);
    probes::Comparison result{.elements = verdicts.size()};
    for (std::size_t block = 0; block < verdicts.size(); ++block) {
      if (verdicts[block] == 0 || result.wrong++ != 0) continue;
      result.first_wrong = fmt::format(
          "the {} bytes from address {:#x} did not read as written", kernels::tile_bytes,
          data_.address() + block % tiles_in(data_) * kernels::tile_bytes);
    }
    return result;
  }

 private:
  static constexpr const char* name = "cudasmoke_read";
  const gpu::Session& session_;
  void* kernel_;
  kernels::Pattern pattern_ = random_pattern();
  gpu::Buffer data_;
  unsigned blocks_;
  gpu::Buffer any_wrong_;
};

/// Leaves a pattern in its output.
class Write : public probes::Workload {
 public:
  Write(Rig& on, std::size_t bytes) : rig(on), write(on), to(on.session().allocate(bytes)) {}

  Origin origin() const override { return {rig.driver().name(), "cudasmoke_write"}; }
  const gpu::Buffer& output() const override { return to; }
  void enqueue() override { write(to, pattern); }
  probes::Comparison verify() override { return check_pattern(rig, to, pattern); }

 protected:
  Rig& rig;
  PatternWriter write;
  kernels::Pattern pattern = random_pattern();
  gpu::Buffer to;
};

class KernelCopy : public Write {
 public:
  KernelCopy(Rig& on, std::size_t bytes)
      : Write(on, bytes),
        kernel_(on.kernel(cudasmoke_memory_fatbin, name)),
        from_(on.session().allocate(bytes)) {
    write(from_, pattern);
    choose_block_size();
  }

  Origin origin() const override { return {rig.driver().name(), name}; }

  void enqueue() override { launch(threads_); }

 private:
  void launch(unsigned threads) const {
    rig.session().launch(kernel_, {tiles_in(to) * (kernels::tile_quads / threads), threads},
                         from_.address(), to.address());
  }

  /// It sets how reads and writes interleave in the memory controllers. An H100 is fastest with
  /// 1024 threads; an H200 is 4% slower with those than with 128.
  void choose_block_size() {
    const auto step = rig.in_one_step(rig.driver().name(), name);
    double best = std::numeric_limits<double>::infinity();
    launch(threads_);
    for (unsigned threads = 128; threads <= kernels::copy_threads; threads *= 2) {
      const double seconds =
          rig.timer().time([&] { launch(threads); }, 4, measure::Timing::gpu, [] {});
      if (seconds < best) threads_ = threads;
      best = std::min(best, seconds);
    }
  }

  static constexpr const char* name = "cudasmoke_copy";
  void* kernel_;
  gpu::Buffer from_;
  unsigned threads_ = kernels::copy_threads;
};

class RuntimeCopy : public Write {
 public:
  RuntimeCopy(Rig& on, std::size_t bytes)
      : Write(on, bytes),
        runtime_(on.job().plan.runtime, on.journal()),
        from_(on.session().allocate(bytes)) {
    runtime_.cudaSetDevice(on.gpu().index);
    write(from_, pattern);
  }

  Origin origin() const override { return {runtime_.name(), "cudaMemcpyAsync"}; }

  void enqueue() override {
    runtime_.cudaMemcpyAsync(to.pointer(), from_.pointer(), to.bytes,
                             gpu::cuda::MemcpyDeviceToDevice, rig.session().stream());
  }

 private:
  gpu::Runtime runtime_;
  gpu::Buffer from_;
};

/// Far larger than any L2, and long enough to hide the start and the end of a kernel.
constexpr std::size_t full_size = 2048 * mebibyte;

template <class Work, class... Arguments>
Prepared over_memory(Rig& rig, std::size_t buffers, Arguments... arguments) {
  const auto bytes =
      fit(full_size, mebibyte, rig.room(), [&](auto size) { return buffers * size; });
  return {std::make_unique<Work>(rig, bytes, arguments...),
          size_text(bytes) + (buffers == 2 ? ", read plus written" : ""),
          static_cast<double>(buffers * bytes), bytes < full_size / 8};
}

}  // namespace

Prepared memory_read(Rig& rig) { return over_memory<Read>(rig, 1, 1U); }
Prepared memory_write(Rig& rig) { return over_memory<Write>(rig, 1); }
Prepared memory_copy(Rig& rig) { return over_memory<KernelCopy>(rig, 2); }

Prepared memory_memcpy(Rig& rig) {
  if (rig.job().plan.runtime.empty()) throw Unavailable{"the target brings its own CUDA runtime"};
  return over_memory<RuntimeCopy>(rig, 2);
}

Prepared memory_l2(Rig& rig) {
  // A large L2 is two halves, and each keeps a copy of what it reads from the other.
  const std::size_t tiles = attribute(rig.gpu(), "l2_cache_size") / 4 / kernels::tile_bytes;
  if (tiles == 0) throw Unavailable{"the driver reports no L2 cache"};
  const auto bytes =
      fit(tiles, tiles, rig.room(), [](auto count) { return count * kernels::tile_bytes; }) *
      kernels::tile_bytes;
  constexpr unsigned rounds = 256;
  return {std::make_unique<Read>(rig, bytes, rounds),
          fmt::format("{}, {} times", size_text(bytes), rounds),
          static_cast<double>(bytes) * rounds};
}

}  // namespace cudasmoke::workloads
