#pragma once

#include "probes/workload.hpp"

namespace cudasmoke::probes {

/// 10 + 32 on the GPU.
class Add : public Workload {
 public:
  static constexpr const char* kernel_name = "cudasmoke_add";

  explicit Add(gpu::Session& session);

  Origin origin() const override { return {session_.driver().name(), kernel_name}; }
  const gpu::Buffer& output() const override { return sum_; }
  void enqueue() override;
  Comparison verify() override;

 private:
  gpu::Session& session_;
  gpu::Object module_;
  void* kernel_;
  gpu::Buffer sum_;
};

}  // namespace cudasmoke::probes
