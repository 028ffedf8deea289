# Finds what the build needs, and names everything that is missing in one message.
# No NVIDIA header or library is needed: src/gpu declares the calls that it makes.

set(missing "")

macro(require package debian fedora conda)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    string(APPEND missing
           "  ${package}: apt install ${debian}; dnf install ${fedora}; conda install ${conda}\n")
  endif()
endmacro()

find_package(Threads REQUIRED)
require(fmt libfmt-dev fmt-devel fmt)
require(nlohmann_json nlohmann-json3-dev json-devel nlohmann_json)
require(CLI11 libcli11-dev cli11-devel cli11)
require(GTest libgtest-dev gtest-devel gtest)
require(benchmark libbenchmark-dev google-benchmark-devel benchmark)
if(CUDASMOKE_SELF_TESTS AND NOT TARGET GTest::gmock)
  string(APPEND missing
         "  GoogleMock: apt install libgmock-dev; dnf install gmock-devel; conda install gmock\n")
endif()

find_program(CUDASMOKE_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin
             DOC "The nvcc that compiles the benchmark kernels")
if(NOT CUDASMOKE_NVCC)
  string(APPEND missing "  nvcc: install the CUDA toolkit, or pass -DCUDASMOKE_NVCC=PATH\n")
endif()

if(missing)
  message(FATAL_ERROR "The build needs these, and scripts/build fetches them without root:\n"
                      "${missing}")
endif()
