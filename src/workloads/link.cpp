#include <cstring>

#include "workloads/checking.hpp"
#include "workloads/prepare.hpp"

namespace cudasmoke::workloads {
namespace {

enum class Paging { pinned, pageable };

/// Host memory on the GPU's NUMA node, with every bit set.
class HostMemory {
 public:
  HostMemory(Rig& rig, std::size_t bytes, Paging paging) {
    const auto near = rig.monitor().stay_near_gpu();
    const auto count = bytes / sizeof(kernels::Quad);
    if (paging == Paging::pinned) {
      const auto& driver = rig.driver();
      pinned_ = gpu::create(driver.cuMemHostAlloc, driver.cuMemFreeHost, bytes, 0U);
      quads = {static_cast<kernels::Quad*>(pinned_.get()), count};
    } else {
      pageable_.resize(count);
      quads = pageable_;
    }
    poison();
  }

  void poison() const { std::memset(quads.data(), 0xff, quads.size_bytes()); }

  std::span<kernels::Quad> quads;

 private:
  gpu::Object pinned_;
  std::vector<kernels::Quad> pageable_;
};

class Upload : public probes::Workload {
 public:
  Upload(Rig& rig, std::size_t bytes, Paging paging = Paging::pinned)
      : rig_(rig), from_(rig, bytes, paging), to_(rig.session().allocate(bytes)) {
    write_on_host(from_.quads, pattern_);
  }

  Origin origin() const override { return {rig_.driver().name(), "cuMemcpyHtoDAsync_v2"}; }
  const gpu::Buffer& output() const override { return to_; }
  void enqueue() override { enqueue_on(rig_.session().stream()); }
  probes::Comparison verify() override { return check_pattern(rig_, to_, pattern_); }

  void enqueue_on(void* stream) const {
    rig_.driver().cuMemcpyHtoDAsync_v2(to_.address(), from_.quads.data(), to_.bytes, stream);
  }

 private:
  Rig& rig_;
  kernels::Pattern pattern_ = random_pattern();
  HostMemory from_;
  gpu::Buffer to_;
};

class Download : public probes::Workload {
 public:
  Download(Rig& rig, std::size_t bytes)
      : session_(rig.session()),
        from_(rig.session().allocate(bytes)),
        to_(rig, bytes, Paging::pinned),
        nothing_(rig.session().allocate(1)) {
    PatternWriter{rig}(from_, pattern_);
  }

  Origin origin() const override { return {session_.driver().name(), "cuMemcpyDtoHAsync_v2"}; }
  /// The real output is on the host, and is poisoned there.
  const gpu::Buffer& output() const override { return nothing_; }

  void enqueue() override {
    session_.driver().cuMemcpyDtoHAsync_v2(to_.quads.data(), from_.address(), from_.bytes,
                                           session_.stream());
  }

  probes::Comparison verify() override {
    auto result = check_on_host(to_.quads, pattern_);
    to_.poison();
    return result;
  }

 private:
  const gpu::Session& session_;
  kernels::Pattern pattern_ = random_pattern();
  gpu::Buffer from_;
  HostMemory to_;
  gpu::Buffer nothing_;
};

class BothWays : public probes::Workload {
 public:
  BothWays(Rig& rig, std::size_t bytes)
      : session_(rig.session()),
        up_(rig, bytes),
        down_(rig, bytes),
        side_stream_(gpu::create(rig.driver().cuStreamCreate, rig.driver().cuStreamDestroy_v2, 0U)),
        fork_(session_.create_event()),
        join_(session_.create_event()) {}

  Origin origin() const override { return up_.origin(); }
  const gpu::Buffer& output() const override { return up_.output(); }

  void enqueue() override {
    const auto& driver = session_.driver();
    session_.record(fork_);
    driver.cuStreamWaitEvent(side_stream_.get(), fork_.get(), 0);
    up_.enqueue_on(side_stream_.get());
    driver.cuEventRecord(join_.get(), side_stream_.get());
    down_.enqueue();
    driver.cuStreamWaitEvent(session_.stream(), join_.get(), 0);
  }

  probes::Comparison verify() override {
    auto result = up_.verify();
    merge(result, down_.verify());
    return result;
  }

 private:
  const gpu::Session& session_;
  Upload up_;
  Download down_;
  gpu::Object side_stream_;
  gpu::Object fork_;
  gpu::Object join_;
};

template <class Work, class... Arguments>
Prepared over_link(Rig& rig, std::size_t ways, const char* kind, Arguments... arguments) {
  constexpr std::size_t wanted = 64 * mebibyte;
  const auto bytes = fit(wanted, mebibyte, rig.room(), [&](auto size) { return ways * size; });
  return {std::make_unique<Work>(rig, bytes, arguments...), size_text(bytes) + kind,
          static_cast<double>(ways * bytes), bytes < wanted / 8};
}

}  // namespace

Prepared link_to_gpu(Rig& rig) { return over_link<Upload>(rig, 1, ", pinned"); }
Prepared link_to_host(Rig& rig) { return over_link<Download>(rig, 1, ", pinned"); }
Prepared link_both_ways(Rig& rig) { return over_link<BothWays>(rig, 2, " each way, pinned"); }
Prepared link_pageable(Rig& rig) {
  return over_link<Upload>(rig, 1, ", pageable", Paging::pageable);
}

}  // namespace cudasmoke::workloads
