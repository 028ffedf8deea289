#pragma once

#include <string_view>

namespace cudasmoke::gpu {

std::string_view driver_status_name(int status);
std::string_view runtime_status_name(int status);
std::string_view cublas_status_name(int status);
std::string_view cudnn_status_name(int status);
std::string_view cupti_status_name(int status);
std::string_view nvml_status_name(int status);
std::string_view nccl_status_name(int status);

}  // namespace cudasmoke::gpu
