// libnccl.so.2.
#include <algorithm>
#include <utility>
#include <vector>

#include "card.hpp"

namespace {

std::vector<float> sum;
std::vector<float*> receivers;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int ncclCommInitAll(void**, int, const int*) { return fake::enter(__func__); }
int ncclCommAbort(void*) { return 0; }
int ncclGroupStart() { return 0; }

int ncclAllReduce(const float* share, float* result, std::size_t count, int, int, void*, void*) {
  sum.resize(count);
  for (std::size_t i = 0; i < count; ++i) sum[i] += share[i];
  receivers.push_back(result);
  return 0;
}

/// With the fault `wrong`, the last rank gets nothing.
int ncclGroupEnd() {
  if (fake::fault(__func__) == "wrong") receivers.pop_back();
  for (float* result : std::exchange(receivers, {})) std::copy(sum.begin(), sum.end(), result);
  sum.clear();
  fake::work_for(0.01);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
