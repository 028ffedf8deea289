#include "probes/matmul.hpp"

namespace cudasmoke::probes {

gpu::Object cublas_handle(const gpu::Session& session, const gpu::Cublas& library) {
  auto handle = gpu::create(library.cublasCreate_v2, library.cublasDestroy_v2);
  library.cublasSetStream_v2(handle.get(), session.stream());
  return handle;
}

Matmul::Matmul(gpu::Session& session, const gpu::Cublas& library, MatmulProblem problem)
    : session_(session),
      library_(library),
      problem_(std::move(problem)),
      handle_(cublas_handle(session, library)),
      a_(session.upload(problem_.a)),
      b_(session.upload(problem_.b)),
      c_(session.allocate(a_.bytes)) {}

void Matmul::enqueue() {
  const float one = 1;
  const float zero = 0;
  const int n = problem_.size;
  library_.cublasSgemm_v2(handle_.get(), gpu::cublas::OP_N, gpu::cublas::OP_N, n, n, n, &one,
                          a_.pointer<float>(), n, b_.pointer<float>(), n, &zero,
                          c_.pointer<float>(), n);
}

}  // namespace cudasmoke::probes
