// cuBLASLt, inside the fake libcublas. It has kernels for tf32, fp16 and int8 only, and A^T * B.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "card.hpp"
#include "worker/gpu/cublas_lt.hpp"

using namespace cudasmoke::worker::gpu;

namespace {

struct Layout {
  int type;
  std::size_t depth;
  std::size_t side;
};

std::vector<float> unpack(const void* data, const Layout& layout) {
  std::vector<float> values(layout.depth * layout.side);
  if (layout.type == lt::CUDA_R_32F)
    std::memcpy(values.data(), data, values.size() * sizeof(float));
  for (std::size_t i = 0; layout.type == lt::CUDA_R_16F && i < values.size(); ++i) {
    const std::uint32_t half = static_cast<const std::uint16_t*>(data)[i];
    values[i] = std::bit_cast<float>((half & 0x8000U) << 16U | (half & 0x7fffU) << 13U) * 0x1p112F;
  }
  if (layout.type == lt::CUDA_R_8I)
    std::copy_n(static_cast<const std::int8_t*>(data), values.size(), values.begin());
  return values;
}

std::uint16_t to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value * 0x1p-112F);
  return static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | (bits >> 13U & 0x7fffU));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasLtCreate(void**) { return fake::enter(__func__); }
int cublasLtDestroy(void*) { return 0; }
int cublasLtMatmulDescCreate(void**, int, int) { return 0; }
int cublasLtMatmulDescDestroy(void*) { return 0; }
int cublasLtMatmulDescSetAttribute(void*, int, const void*, std::size_t) { return 0; }
int cublasLtMatmulPreferenceCreate(void**) { return 0; }
int cublasLtMatmulPreferenceDestroy(void*) { return 0; }
int cublasLtMatmulPreferenceSetAttribute(void*, int, const void*, std::size_t) { return 0; }

int cublasLtMatrixLayoutCreate(Layout** made, int type, std::size_t rows, std::size_t columns,
                               long) {
  *made = new Layout{type, rows, columns};
  return 0;
}

int cublasLtMatrixLayoutDestroy(Layout* doomed) {
  delete doomed;
  return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void*, void*, const Layout* input, void*, void*, void*, void*,
                                   int, void*, int* found) {
  *found = 1;
  return input->type == lt::CUDA_R_32F || input->type == lt::CUDA_R_16F ||
                 input->type == lt::CUDA_R_8I
             ? 0
             : lt::CUBLAS_STATUS_NOT_SUPPORTED;
}

/// `large` spoils one place of a tf32 product whose terms do not cancel.
/// These faults spoil the last bit of fp16 products: `flaky` in one element of the fifth product,
/// and `stuck` in one place of each. `tiled` is none: the later columns are summed in another
/// order.
int cublasLtMatmul(void*, void*, const void*, const void* a, const Layout* layout, const void* b,
                   void*, const void*, const void*, void*, void* c, void*, const void*, void*,
                   std::size_t, void*) {
  FAKE_ENTER();
  const auto left = unpack(a, *layout);
  const auto right = unpack(b, *layout);
  const auto n = layout->side;
  const auto depth = layout->depth;
  const auto fault = layout->type == lt::CUDA_R_16F ? fake::fault(__func__) : "";
  for (std::size_t i = 0; i < n * n; ++i) {
    std::array<float, 8> sums{};
    for (std::size_t k = 0; k < depth; k += sums.size()) {
      for (std::size_t j = 0; j < sums.size(); ++j)
        sums[j] += left[i % n * depth + k + j] * right[i / n * depth + k + j];
    }
    if (i >= n * n / 2 && fault == "tiled") std::ranges::reverse(sums);
    const float sum = std::accumulate(sums.begin(), sums.end(), 0.0F);
    if (layout->type == lt::CUDA_R_32F) static_cast<float*>(c)[i] = sum;
    if (layout->type == lt::CUDA_R_8I) static_cast<int*>(c)[i] = static_cast<int>(sum);
    if (layout->type == lt::CUDA_R_16F) static_cast<std::uint16_t*>(c)[i] = to_half(sum);
  }
  if (layout->type == lt::CUDA_R_32F && fake::fault(__func__) == "large" &&
      2 * static_cast<float*>(c)[2] > static_cast<float>(depth))
    static_cast<char*>(c)[8] ^= 1;
  static int products = 0;
  if (fault == "stuck" || (fault == "flaky" && ++products == 5)) static_cast<char*>(c)[8] ^= 1;
  fake::work_for(0.05);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
