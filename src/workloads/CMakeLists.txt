cudasmoke_library(workloads
  SOURCES arithmetic.cpp attention.cpp between.cpp burn.cpp cases.cpp checking.cpp clearance.cpp
          convolution.cpp gemm.cpp graph_work.cpp link.cpp memory.cpp memory_test.cpp operands.cpp
          rig.cpp run.cpp
  USES cudasmoke_measure cudasmoke_probes)
