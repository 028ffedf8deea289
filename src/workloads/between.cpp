#include <fmt/format.h>

#include <cstdlib>

#include "gpu/nccl.hpp"
#include "workloads/operands.hpp"
#include "workloads/prepare.hpp"

// Work between the GPUs of one node. Kernels run only on the rig's own GPU.
namespace cudasmoke::workloads {
namespace {

/// Makes `other` the current GPU until the handle goes.
Handle<void*> visit(Rig& rig, const gpu::Session& other) {
  other.make_current();
  return {rig.session().context(),
          [&rig](void* ours) { rig.driver().cuCtxSetCurrent.quietly(ours); }};
}

void copy_between(Rig& rig, const gpu::Session& to_gpu, const gpu::Buffer& to,
                  const gpu::Session& from_gpu, const gpu::Buffer& from) {
  rig.driver().cuMemcpyPeerAsync(to.address(), to_gpu.context(), from.address(), from_gpu.context(),
                                 from.bytes, rig.session().stream());
}

std::size_t size_between_gpus(Rig& rig) {
  auto room = rig.room();
  for (const auto& other : rig.neighbours()) {
    const auto there = visit(rig, other);
    room = std::min(room, other.free_bytes() / 2);
  }
  return fit(256 * mebibyte, mebibyte, room, [](auto size) { return 2 * size; });
}

/// Sends one buffer to each other GPU in turn, so every pair is tried and a slow one weighs most.
class PeerCopy : public probes::Workload {
 public:
  PeerCopy(Rig& rig, std::size_t bytes)
      : rig_(rig), from_(rig.session().allocate(bytes)), returned_(rig.session().allocate(bytes)) {
    PatternWriter{rig}(from_, pattern_);
    for (auto& other : rig.neighbours()) {
      if (contains(rig.gpu().peers, other.gpu().uuid)) {
        const int status = rig.driver().cuCtxEnablePeerAccess.attempt(other.context(), 0);
        if (status == 0 || status == gpu::cu::peer_access_already_enabled) ++direct_;
      }
      const auto there = visit(rig, other);
      other.poison(targets_.emplace_back(&other, other.allocate(bytes)).second);
      other.synchronise();
    }
  }

  int direct() const { return direct_; }
  Origin origin() const override { return {rig_.driver().name(), "cuMemcpyPeerAsync"}; }
  const gpu::Buffer& output() const override { return returned_; }

  void enqueue() override {
    for (const auto& [other, to] : targets_) copy_between(rig_, *other, to, rig_.session(), from_);
  }

  probes::Comparison verify() override {
    probes::Comparison total;
    for (const auto& [other, to] : targets_) {
      rig_.session().poison(returned_);
      copy_between(rig_, rig_.session(), returned_, *other, to);
      auto result = check_pattern(rig_, returned_, pattern_);
      result.first_wrong =
          fmt::format("back from GPU {}, {}", other->gpu().index, result.first_wrong);
      merge(total, result);
    }
    return total;
  }

 private:
  Rig& rig_;
  kernels::Pattern pattern_ = random_pattern();
  gpu::Buffer from_;
  gpu::Buffer returned_;
  std::vector<std::pair<const gpu::Session*, gpu::Buffer>> targets_;
  int direct_ = 0;
};

/// One rank on each GPU, all driven by this thread.
class AllReduce : public probes::Workload {
 public:
  AllReduce(Rig& rig, std::size_t bytes) : rig_(rig), nccl_("libnccl.so.2", rig.journal()) {
    const auto count = bytes / sizeof(float);
    for (const auto index : scattered(256, count)) spots_.push_back({index});
    add_rank(rig.session(), count);
    for (auto& other : rig.neighbours()) add_rank(other, count);

    std::vector<int> devices(ranks_.size());
    for (std::size_t i = 0; i < ranks_.size(); ++i) devices[i] = ranks_[i].session->gpu().index;
    std::vector<void*> made(ranks_.size());
    const auto here = visit(rig, rig.session());
    nccl_.ncclCommInitAll(made.data(), static_cast<int>(made.size()), devices.data());
    for (std::size_t i = 0; i < ranks_.size(); ++i) {
      // Destroying a communicator waits for the other ranks; aborting it does not.
      ranks_[i].communicator = {made[i],
                                [this](void* doomed) { nccl_.ncclCommAbort.quietly(doomed); }};
    }
  }

  Origin origin() const override { return {nccl_.name(), "ncclAllReduce"}; }
  const gpu::Buffer& output() const override { return ranks_.front().sum; }

  void enqueue() override {
    nccl_.ncclGroupStart();
    for (const auto& rank : ranks_) {
      nccl_.ncclAllReduce(rank.share.pointer(), rank.sum.pointer(), rank.sum.bytes / sizeof(float),
                          gpu::nccl::Float32, gpu::nccl::Sum, rank.communicator.get(),
                          rank.session->stream());
    }
    nccl_.ncclGroupEnd();
  }

  probes::Comparison verify() override {
    constexpr double tolerance = 1e-5;
    auto total = check_result(rig_, output(), kernels::fp32, spots_, tolerance);
    for (const auto& rank : std::span(ranks_).subspan(1)) {
      const auto there = visit(rig_, *rank.session);
      rank.session->synchronise();
      auto result = check_spots(*rank.session, rank.sum, kernels::fp32, spots_, tolerance);
      result.first_wrong =
          fmt::format("on GPU {}, {}", rank.session->gpu().index, result.first_wrong);
      merge(total, result);
    }
    return total;
  }

 private:
  struct Rank {
    const gpu::Session* session;
    gpu::Buffer share;
    gpu::Buffer sum;
    gpu::Object communicator;
  };

  void add_rank(gpu::Session& session, std::size_t count) {
    const RandomValues values{kernels::fp32};
    for (auto& spot : spots_) spot.add(values[spot.index]);
    const auto source = materialise(rig_, values, count);
    auto& rank = ranks_.emplace_back(Rank{&session});
    {
      const auto there = visit(rig_, session);
      rank.share = session.allocate(source.bytes);
      rank.sum = session.allocate(source.bytes);
      session.poison(rank.sum);
    }
    copy_between(rig_, session, rank.share, rig_.session(), source);
    rig_.session().synchronise();
  }

  Rig& rig_;
  gpu::Nccl nccl_;
  std::vector<Spot> spots_;
  std::vector<Rank> ranks_;
};

/// One process cannot join MIG instances by NCCL, and has no direct path between them.
void require_whole_cards(Rig& rig) {
  if (rig.job().selection.size() > 1 && rig.monitor().health().mig) {
    throw Unavailable{"MIG instances cannot reach each other"};
  }
}

}  // namespace

Prepared peer_copy(Rig& rig) {
  require_whole_cards(rig);
  const auto others = rig.neighbours().size();
  if (others == 0) throw Unavailable{"needs a second GPU"};
  const auto bytes = size_between_gpus(rig);
  auto copy = std::make_unique<PeerCopy>(rig, bytes);
  auto work =
      fmt::format("{} to each of {} GPUs, {} directly", size_text(bytes), others, copy->direct());
  return {std::move(copy), work, static_cast<double>(bytes * others), bytes < 64 * mebibyte};
}

Prepared all_reduce(Rig& rig) try {
  require_whole_cards(rig);
  const auto ranks = static_cast<double>(rig.neighbours().size() + 1);
  // Each rank's kernel waits for the others', which this one thread could then never launch.
  const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  if (ranks > 1 && blocking != nullptr && to_integer(blocking) != 0) {
    throw Unavailable{"would deadlock under CUDA_LAUNCH_BLOCKING"};
  }
  const auto bytes = size_between_gpus(rig);
  // Bus bandwidth, as nccl-tests gives it: what each link carries, whatever the number of ranks.
  const double crossings = ranks > 1 ? 2 * (ranks - 1) / ranks : 1;
  return {std::make_unique<AllReduce>(rig, bytes),
          size_text(bytes) +
              (ranks > 1 ? fmt::format(", {} ranks", ranks) : ", one rank: a local copy"),
          crossings * static_cast<double>(bytes), bytes < 64 * mebibyte};
} catch (const gpu::Error& error) {
  if (error.failure.kind != FailureKind::load) throw;
  throw Unavailable{describe(error.failure)};
}

}  // namespace cudasmoke::workloads
