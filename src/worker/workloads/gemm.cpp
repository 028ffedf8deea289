#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdlib>

#include "catalog/cards.hpp"
#include "worker/gpu/cublas_lt.hpp"
#include "worker/probes/matmul.hpp"
#include "worker/workloads/prepare.hpp"
#include "worker/workloads/product.hpp"

namespace cudasmoke::worker::workloads {
namespace {

enum class Precision { fp64, fp32, tf32, fp16, bf16, fp8, int8 };

struct GemmKind {
  const char* name;
  kernels::Format input;
  kernels::Format result;
  int input_type;
  int result_type;
  int compute_type;    ///< 0: through cuBLAS's classic call
  int tolerance_log2;  ///< see check_spots
  Version capability;
  Version cublas;
  std::size_t depth = 1;  ///< the terms of an element, in multiples of the result's side
};

GemmKind kind_of(Precision precision) {
  using namespace kernels;
  using namespace gpu::lt;
  const std::array<GemmKind, 7> kinds{{
      {"fp64", fp64, fp64, CUDA_R_64F, CUDA_R_64F, 0, -36, {0}, {0}},
      {"fp32", fp32, fp32, CUDA_R_32F, CUDA_R_32F, 0, -12, {0}, {0}},
      {"tf32", fp32, fp32, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, -7, {8, 0}, {11}},
      {"fp16", fp16, fp16, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, -7, {7, 0}, {11}},
      {"bf16", bf16, bf16, CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, -5, {8, 0}, {11}},
      {"fp8", fp8, bf16, CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, -5, {8, 9}, {12, 1}},
      {"int8", int8, int32, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, -36, {6, 1}, {11}},
  }};
  return kinds.at(static_cast<std::size_t>(precision));
}

/// C = op(A) * op(B), column-major. C is square.
class Gemm : public Product {
 public:
  /// The first operands are the same in every run, and give the digest.
  probes::Comparison verify() override {
    choose_spots();
    auto comparison = Product::verify();
    if (digest_) return comparison;
    digest_ = make_digest(bench, "gemm." + std::string(name_), fmt::format("{}x{}", n, depth),
                          {"libcublas", "libcublasLt"}, checksum());
    draw_operands();
    return comparison;
  }
  std::optional<Digest> digest() const override { return digest_; }

 protected:
  /// Which operand, if any.
  enum class Transposed { neither, left, right };

  /// A twin has the columns of C exchanged.
  Gemm(BenchGpu& on, const GemmKind& kind, std::size_t size, Transposed transposed)
      : Product(on, kind.name, std::ldexp(1, kind.tolerance_log2)),
        n(static_cast<int>(size)),
        depth(kind.depth * size),
        a(new_operand({kind.input, fixed_seed}, size * depth, {}).buffer),
        b(new_operand({kind.input, fixed_seed + 1}, size * depth,
                      transposed == Transposed::right ? Axes{1, 1} : Axes{depth, depth})
              .buffer),
        name_(kind.name),
        transposed_(transposed) {
    new_result(kind.result, size * size, {size, size}, size);
    // In a short result, a large sum would hide a wrong term. Plain fp32 is not held back by power.
    has_positive_rounds = kind.input_type == gpu::lt::CUDA_R_64F ||
                          kind.compute_type == gpu::lt::CUBLAS_COMPUTE_32F_FAST_TF32;
  }

  int n;
  std::size_t depth;
  const gpu::Buffer& a;
  const gpu::Buffer& b;
  const gpu::Buffer& c = Product::output();

 private:
  void choose_spots() {
    const auto size = static_cast<std::size_t>(n);
    const auto line = [&](const Operand& operand, std::size_t index, bool is_column) {
      std::vector<double> terms(depth);
      for (std::size_t k = 0; k < depth; ++k)
        terms[k] = operand.values[is_column ? index * depth + k : k * size + index];
      return terms;
    };
    constexpr std::size_t lines_checked = 8;
    std::map<std::size_t, std::vector<double>> rows;
    for (const auto row : scattered(lines_checked, size))
      rows[row] = line(operands[0], row, transposed_ == Transposed::left);
    spots.clear();
    for (const auto column : scattered(lines_checked, size)) {
      const auto factors = line(operands[1], column, transposed_ != Transposed::right);
      for (const auto& [row, terms] : rows) {
        Spot spot{column * size + row};
        for (std::size_t k = 0; k < depth; ++k) spot.add(terms[k] * factors[k]);
        spots.push_back(spot);
      }
    }
  }

  const char* name_;
  Transposed transposed_;
  std::optional<Digest> digest_;
};

/// A * B^T in fp32 and A * B in fp64: the faster layouts on Hopper, by about 5%.
template <class T>
class ClassicGemm : public Gemm {
 public:
  ClassicGemm(BenchGpu& on, const GemmKind& kind, std::size_t size)
      : Gemm(on, kind, size, single ? Transposed::right : Transposed::neither),
        library_(bench.cublas()),
        handle_(probes::cublas_handle(bench.context(), library_)) {}

  Origin origin() const override {
    return {library_.name(), single ? "cublasSgemm_v2" : "cublasDgemm_v2"};
  }

  void enqueue() override {
    const T one = 1;
    const T zero = 0;
    const auto multiply = [&](const auto& call) {
      call(handle_.get(), gpu::cublas::OP_N, single ? gpu::cublas::OP_T : gpu::cublas::OP_N, n, n,
           n, &one, a.pointer<T>(), n, b.pointer<T>(), n, &zero, c.pointer<T>(), n);
    };
    if constexpr (single) {
      multiply(library_.cublasSgemm_v2);
    } else {
      multiply(library_.cublasDgemm_v2);
    }
  }

 private:
  static constexpr bool single = std::is_same_v<T, float>;
  const gpu::Cublas& library_;
  Handle<gpu::cublasHandle_t> handle_;
};

/// A^T * B, the layout that tensor cores like best and the only one that fp8 has everywhere.
class TensorGemm : public Gemm {
 public:
  TensorGemm(BenchGpu& on, const GemmKind& kind, std::size_t size)
      : Gemm(on, kind, size, Transposed::left),
        is_integer_(kind.input.exponent_bits == 0),
        stream_(bench.context().stream()),
        lt_(bench.cublas().name(), bench.tracer()),
        handle_(gpu::create(lt_.cublasLtCreate, lt_.cublasLtDestroy)),
        product_(gpu::create(lt_.cublasLtMatmulDescCreate, lt_.cublasLtMatmulDescDestroy,
                             kind.compute_type,
                             int{is_integer_ ? gpu::lt::CUDA_R_32I : gpu::lt::CUDA_R_32F})),
        input_(layout(kind.input_type, depth)),
        result_(layout(kind.result_type, size)),
        // 32 MiB is what NVIDIA recommends for Hopper and later.
        workspace_(bench.context().allocate(std::min(32 * mebibyte, c.bytes))) {
    const int transposed = gpu::cublas::OP_T;
    lt_.cublasLtMatmulDescSetAttribute(product_.get(), gpu::lt::CUBLASLT_MATMUL_DESC_TRANSA,
                                       &transposed, sizeof transposed);
    choose_algorithm();
  }

  Origin origin() const override { return {lt_.name(), "cublasLtMatmul"}; }

  void enqueue() override {
    const int one = is_integer_ ? 1 : std::bit_cast<int>(1.0F);
    const int zero = 0;
    lt_.cublasLtMatmul(handle_.get(), product_.get(), &one, a.pointer(), input_.get(), b.pointer(),
                       input_.get(), &zero, c.pointer(), result_.get(), c.pointer(), result_.get(),
                       &choice_.algorithm, workspace_.pointer(), workspace_.bytes, stream_);
  }

 private:
  Handle<gpu::cublasLtMatrixLayout_t> layout(int type, std::size_t rows) const {
    return gpu::create(lt_.cublasLtMatrixLayoutCreate, lt_.cublasLtMatrixLayoutDestroy, type, rows,
                       n, rows);
  }

  void choose_algorithm() {
    const auto preference =
        gpu::create(lt_.cublasLtMatmulPreferenceCreate, lt_.cublasLtMatmulPreferenceDestroy);
    lt_.cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             gpu::lt::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace_.bytes, sizeof workspace_.bytes);
    int found = 0;
    const int status = lt_.cublasLtMatmulAlgoGetHeuristic.attempt(
        handle_.get(), product_.get(), input_.get(), input_.get(), result_.get(), result_.get(),
        preference.get(), 1, &choice_, &found);
    if (status != 0 && status != gpu::lt::CUBLAS_STATUS_NOT_SUPPORTED) {
      throw lt_.refusal("cublasLtMatmulAlgoGetHeuristic", status);
    }
    if (status != 0 || found == 0)
      throw Unavailable{"this cuBLASLt has no kernel for it on this GPU"};
  }

  bool is_integer_;
  gpu::CUstream stream_;
  gpu::CublasLt lt_;
  Handle<gpu::cublasLtHandle_t> handle_;
  Handle<gpu::cublasLtMatmulDesc_t> product_;
  Handle<gpu::cublasLtMatrixLayout_t> input_;
  Handle<gpu::cublasLtMatrixLayout_t> result_;
  gpu::Buffer workspace_;
  gpu::LtSuggestion choice_{};
};

/// 8192, or less where one product would take more than about 60 ms, as fp64 does on most cards.
std::size_t gemm_size(const Gpu& gpu, Precision precision) {
  double rate = 2e3 * attribute(gpu, "clock_rate") * attribute(gpu, "multiprocessor_count") *
                std::max(rates_of(gpu.capability).fp32 / 2, 64);
  if (precision == Precision::fp64) {
    rate /= std::max(attribute(gpu, "single_to_double_precision_perf_ratio"), 1);
  } else if (precision != Precision::fp32) {
    rate *= 2;
  }
  std::size_t size = 8192;
  while (size > 1024 && 2 * std::pow(size, 3) > 0.06 * rate) size /= 2;
  return size;
}

void require_support(BenchGpu& bench, const GemmKind& kind) {
  if (bench.gpu().capability < kind.capability) {
    throw Unavailable{fmt::format("needs compute capability {}; this GPU has {}",
                                  kind.capability.text(), bench.gpu().capability.text())};
  }
  std::array<int, 2> fields{};
  for (int i = 0; i < 2; ++i) bench.cublas().cublasGetProperty(i, &fields[i]);
  if (const Version found{fields[0], fields[1]}; found < kind.cublas) {
    throw Unavailable{fmt::format("needs cuBLAS {}; this is {}", kind.cublas.text(), found.text())};
  }
}

Prepared gemm(BenchGpu& bench, Precision precision, std::size_t depth = 1) {
  auto kind = kind_of(precision);
  kind.depth = depth;
  require_support(bench, kind);
  // Set to 1, it moves plain fp32 products onto the tensor cores, with their rounding.
  const char* const tf32 = std::getenv("NVIDIA_TF32_OVERRIDE");
  if (precision == Precision::fp32 && tf32 != nullptr && to_integer(tf32) != 0) {
    kind.tolerance_log2 = kind_of(Precision::tf32).tolerance_log2;
  }
  const auto wanted = gemm_size(bench.gpu(), precision);
  // Two operands, the result and its twin. The workspace is small beside the memory that is left.
  const auto size = fit(wanted, 128, bench.room(), [&](auto side) {
    return side * side * 2 * (kind.depth * kind.input.bytes() + kind.result.bytes());
  });
  Prepared prepared{.work = fmt::format("{0}x{0}x{1}, {2}", size, kind.depth * size, kind.name),
                    .amount = 2 * std::pow(size, 3) * static_cast<double>(kind.depth),
                    .undersized = size < std::min<std::size_t>(wanted, 4096)};
  if (precision == Precision::fp64) {
    prepared.workload = std::make_unique<ClassicGemm<double>>(bench, kind, size);
  } else if (precision == Precision::fp32) {
    prepared.workload = std::make_unique<ClassicGemm<float>>(bench, kind, size);
  } else {
    prepared.workload = std::make_unique<TensorGemm>(bench, kind, size);
  }
  return prepared;
}

}  // namespace

Prepared gemm_fp64(BenchGpu& bench) { return gemm(bench, Precision::fp64); }
Prepared gemm_fp32(BenchGpu& bench) { return gemm(bench, Precision::fp32); }
Prepared gemm_tf32(BenchGpu& bench) { return gemm(bench, Precision::tf32); }
Prepared gemm_fp16(BenchGpu& bench) { return gemm(bench, Precision::fp16); }
Prepared gemm_bf16(BenchGpu& bench) { return gemm(bench, Precision::bf16); }
Prepared gemm_fp8(BenchGpu& bench) { return gemm(bench, Precision::fp8); }

// These results are larger than an operand, and would be dear to check after less work.
Prepared gemm_fp8_deep(BenchGpu& bench) { return gemm(bench, Precision::fp8, 2); }
Prepared gemm_int8(BenchGpu& bench) { return gemm(bench, Precision::int8, 4); }

}  // namespace cudasmoke::worker::workloads
