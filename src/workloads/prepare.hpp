#pragma once

#include <memory>
#include <string>

#include "probes/workload.hpp"
#include "workloads/rig.hpp"

// The workloads of the cases. Each function throws Unavailable if the GPU cannot run it.
namespace cudasmoke::workloads {

struct Prepared {
  std::unique_ptr<probes::Workload> workload;
  std::string work;         ///< its size, in a few words
  double amount = 0;        ///< bytes or floating-point operations in one run
  bool undersized = false;  ///< too small to fill the card, for lack of free memory
};

Prepared memory_read(Rig& rig);
Prepared memory_write(Rig& rig);
Prepared memory_copy(Rig& rig);
Prepared memory_memcpy(Rig& rig);
Prepared memory_l2(Rig& rig);

Prepared link_to_gpu(Rig& rig);
Prepared link_to_host(Rig& rig);
Prepared link_both_ways(Rig& rig);
Prepared link_pageable(Rig& rig);

Prepared launch_queued(Rig& rig);
Prepared launch_and_wait(Rig& rig);
Prepared fma_fp32(Rig& rig);
Prepared fma_fp64(Rig& rig);

enum class Precision { fp64, fp32, tf32, fp16, bf16, fp8 };
Prepared gemm(Rig& rig, Precision precision);

Prepared conv5x5_on_cpu(Rig& rig);
Prepared conv5x5_by_cudnn(Rig& rig);
Prepared conv5x5_by_own_kernel(Rig& rig);

enum class ConvPass { forward, backward_data, backward_filter };
Prepared training_conv(Rig& rig, ConvPass pass);
Prepared attention(Rig& rig);

Prepared peer_copy(Rig& rig);
Prepared all_reduce(Rig& rig);

}  // namespace cudasmoke::workloads
