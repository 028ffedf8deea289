// libcublas.
#include "card.hpp"

FAKE_LIBRARY("libcublas")

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasCreate_v2(void**) { return fake::enter(__func__); }
int cublasDestroy_v2(void*) { return fake::enter(__func__); }
int cublasSetStream_v2(void*, void*) { return fake::enter(__func__); }

int cublasGetProperty(int field, int* value) {
  *value = field == 0 ? fake::number("FAKE_CUDA", 0) / 1000 : field;
  return 0;
}

int cublasSgemm_v2(void*, int, int b_transposed, int m, int n, int k, const float* alpha,
                   const float* a, int a_stride, const float* b, int b_stride, const float*,
                   float* c, int) {
  FAKE_ENTER();
  std::vector<float> product(static_cast<std::size_t>(m) * n);
  for (int column = 0; column < n; ++column) {
    for (int i = 0; i < k; ++i) {
      const float factor = b[b_transposed != 0 ? i * b_stride + column : column * b_stride + i];
      for (int row = 0; row < m; ++row) {
        product[column * m + row] += *alpha * a[i * a_stride + row] * factor;
      }
    }
  }
  fake::deliver(__func__, product, c);
  fake::work_for(0.05);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
