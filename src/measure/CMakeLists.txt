cudasmoke_library(measure
  SOURCES monitor.cpp sampler.cpp statistics.cpp timer.cpp
  USES cudasmoke_gpu cudasmoke_kernels)
