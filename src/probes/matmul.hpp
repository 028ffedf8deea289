#pragma once

#include "gpu/cublas.hpp"
#include "probes/reference.hpp"
#include "probes/workload.hpp"

namespace cudasmoke::probes {

/// A cuBLAS handle that works on the session's stream.
gpu::Object cublas_handle(const gpu::Session& session, const gpu::Cublas& library);

/// An fp32 product through cublasSgemm.
class Matmul : public Workload {
 public:
  Matmul(gpu::Session& session, const gpu::Cublas& library, MatmulProblem problem);

  Origin origin() const override { return {library_.name(), "cublasSgemm_v2"}; }
  const gpu::Buffer& output() const override { return c_; }
  void enqueue() override;
  Comparison verify() override { return compare(session_.download<float>(c_), problem_.c); }

 private:
  gpu::Session& session_;
  const gpu::Cublas& library_;
  MatmulProblem problem_;
  gpu::Object handle_;
  gpu::Buffer a_;
  gpu::Buffer b_;
  gpu::Buffer c_;
};

}  // namespace cudasmoke::probes
