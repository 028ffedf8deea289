// libcudart.
#include <cstdlib>
#include <cstring>

#include "card.hpp"

FAKE_LIBRARY("libcudart")

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cudaGetDeviceCount(int*) { return fake::enter(__func__); }
int cudaSetDevice(int) { return fake::enter(__func__); }

int cudaRuntimeGetVersion(int* version) {
  *version = fake::number("FAKE_CUDA", 0);
  return 0;
}

int cudaMalloc(void** memory, std::size_t bytes) {
  FAKE_ENTER();
  *memory = std::calloc(bytes, 1);
  return 0;
}

int cudaFree(void* memory) {
  std::free(memory);
  return 0;
}

int cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, int, void*) {
  std::memcpy(to, from, bytes);
  fake::work_for(2 * static_cast<double>(bytes) / fake::memory_bytes_per_second);
  return 0;
}

int cudaMemcpy(void* to, const void* from, std::size_t bytes, int) {
  FAKE_ENTER();
  if (fake::fault(__func__) != "idle") std::memcpy(to, from, bytes);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
