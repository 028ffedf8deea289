#include "core/environment.hpp"

namespace cudasmoke {

std::string variable(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

Strings library_path(const Environment& environment) {
  const auto value = variable(environment, library_path_variable);
  return value.empty() ? Strings{} : split(value, ":;", EmptyParts::keep);
}

void set_library_path(Environment& environment, const Strings& entries) {
  environment[library_path_variable] = join(entries, ":");
  if (environment[library_path_variable].empty()) environment.erase(library_path_variable);
}

Environment recordable(const Environment& environment) {
  constexpr std::string_view allowed =
      "PATH LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH CPATH GLIBC_TUNABLES CONDA_PREFIX VIRTUAL_ENV "
      "CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_DIR CUDAHOSTCXX CUDNN_PATH CUDNN_ROOT CUDNN_HOME "
      "CUDNN_LIB_CONFIG NVHPC_ROOT NVCC_CCBIN NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS XLA_FLAGS "
      "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING "
      "CUDA_FORCE_PTX_JIT CUDA_DISABLE_PTX_JIT CUDA_CACHE_DISABLE CUDA_DEVICE_MAX_CONNECTIONS "
      "CUDA_MPS_PIPE_DIRECTORY CUDA_MPS_ACTIVE_THREAD_PERCENTAGE NVIDIA_TF32_OVERRIDE "
      "NVIDIA_VISIBLE_DEVICES NVIDIA_DRIVER_CAPABILITIES SLURM_JOB_ID PBS_JOBID LSB_JOBID "
      "PYTHONPATH PYTHONHOME PYTHONNOUSERSITE PYTHONUSERBASE PYTHONSAFEPATH PYENV_VERSION "
      "JAX_PLATFORMS JAX_PLATFORM_NAME JAX_DEFAULT_DEVICE JAX_CUDA_VISIBLE_DEVICES "
      "TF_MIN_GPU_MULTIPROCESSOR_COUNT TF_FORCE_GPU_ALLOW_GROWTH TF_GPU_ALLOCATOR "
      "TORCH_CUDA_ARCH_LIST PYTORCH_CUDA_ALLOC_CONF BNB_CUDA_VERSION";
  Environment kept;
  for (const auto& name : split(allowed, " ")) {
    if (const auto found = environment.find(name); found != environment.end()) kept.insert(*found);
  }
  return kept;
}

}  // namespace cudasmoke
