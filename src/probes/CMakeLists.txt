cudasmoke_library(probes
  SOURCES add.cpp conv.cpp management.cpp matmul.cpp placement.cpp reference.cpp stages.cpp
          warm_up.cpp workload.cpp
  USES cudasmoke_gpu cudasmoke_kernels)
