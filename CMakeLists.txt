cmake_minimum_required(VERSION 3.21)
project(cudasmoke VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Proves that CUDA, cuBLAS and cuDNN work on the GPU, or says what to type")

option(CUDASMOKE_WERROR "Treat compiler warnings as errors" OFF)
option(CUDASMOKE_SELF_TESTS "Build the project's own tests (ctest -C self)" OFF)
option(CUDASMOKE_FUZZ "Build only the fuzz targets, with clang's libFuzzer, ASan and UBSan" OFF)
set(CUDASMOKE_VENDOR_HEADERS "" CACHE STRING
    "Folders with the CUDA 13, cuDNN and NVML headers to test src/gpu against")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
enable_testing()

add_subdirectory(kernels)
add_subdirectory(src)
if(NOT CUDASMOKE_FUZZ)
  add_subdirectory(bench)
endif()
add_subdirectory(tests)
