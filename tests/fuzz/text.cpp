#include "host/parsers.hpp"
#include "target.hpp"

void cudasmoke::fuzz::try_input(std::string_view input) {
  host::parse_os_release(input, "ID");
  host::parse_remote_mounts(input);
  host::parse_driver_banner(input);
  host::lists_module(input, "nvidia");
  host::is_nvidia_module(input);
  host::parse_account(input, 0);
  host::parse_version_json(input);
  host::parse_version_txt(input);
  host::parse_cudnn_header(input);
  host::parse_recorded_size(input, "libcudnn.so.9");
  host::parse_option(input, {"-ccbin"});
  require(host::parse_device_major(input, "nvidia-uvm") >= 0);
  require(host::parse_newest_gcc(input) >= 0);
  require(host::parse_kernel_log(input, 2).size() <= 2);
}
