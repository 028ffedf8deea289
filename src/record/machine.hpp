#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fact.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "record/health.hpp"

namespace cudasmoke {

struct System {
  std::string distribution;  ///< ID in os-release
  std::string distribution_like;
  std::string distribution_version;
  std::string kernel;
  std::string architecture;
  Version glibc;
  std::string container;  ///< the engine's name; empty outside a container
  bool wsl = false;
  bool jetson = false;
  bool secure_boot = false;
  int suspend_count = 0;
  std::uint64_t address_space_limit = 0;  ///< ulimit -v in bytes; 0 for none
  std::string user;
  std::string home;
  bool root = false;
  /// The kernel's options about the IOMMU; "on" if there is one and none, and empty without one.
  std::string iommu;
  std::string product;  ///< the model of the machine, as its firmware names it
};

/// An NVIDIA GPU or NVSwitch on the PCI bus.
struct PciDevice {
  std::string address;
  std::string device_id;
  bool nvswitch = false;
  std::string driver;              ///< empty when no driver owns it
  bool answers = true;             ///< false when its configuration space reads as all ones
  bool set_aside = false;          ///< by its driver_override, or as a virtual function
  bool unassigned_memory = false;  ///< one of its address ranges was given no place
  PcieLink slot;                   ///< the best that the port above it can do
};

/// The NVIDIA kernel module that is running.
struct KernelModule {
  Version version;
  bool open = false;
  int uvm_major = 0;  ///< the device major of nvidia_uvm; 0 when that module is not loaded
  int gpus = 0;
  int nvswitches = 0;
};

/// The NVIDIA kernel modules under /lib/modules.
struct ModulesOnDisk {
  Strings kernels;   ///< the kernel releases that have one
  std::string path;  ///< of the one for the running kernel; empty if it has none
  Version version;   ///< of that one
  bool open = false;
  bool server_packages = false;      ///< it is from one of Ubuntu's -server drivers
  bool branchless_packages = false;  ///< their names have no branch, as NVIDIA's from 590 on
};

struct DeviceNode {
  std::string path;
  bool character_device = true;
  int major = 0;
  unsigned mode = 0;
  std::string group;
  int open_error = 0;  ///< errno; tried only after a failure
};

struct NvmlGpu {
  int status = 0;  ///< NVML's answer when asked for this GPU
  std::string uuid;
  std::string name;
  Version capability;
  std::uint64_t memory_bytes = 0;
  std::uint64_t free_bytes = 0;
  std::vector<unsigned> processes;
  bool mig_enabled = false;
  int mig_instances = 0;
  std::string pci_address;
  Fact<Occupancy> occupancy;
  std::optional<CardReport> report;
};

/// What NVML, the library behind nvidia-smi, reports.
struct Nvml {
  int status = 0;  ///< of its initialisation
  Version driver;
  std::vector<NvmlGpu> gpus;
};

/// How a toolkit was installed. `deb` and `rpm` are NVIDIA's packages, and `debian` the
/// distribution's own.
enum class Layout { none, runfile, deb, rpm, debian, conda, pip, hpc_sdk, folder };
constexpr auto names_of(Layout /*unused*/) {
  return std::array{"", "runfile", "deb", "rpm", "debian", "conda", "pip", "hpc-sdk", "folder"};
}

struct Toolkit {
  std::string root;
  Layout layout = Layout::none;
  Version version;
  Strings named_by;  ///< "nvcc on PATH", "CUDA_HOME", "/usr/local/cuda", ...
  bool exists = true;
  std::string nvcc;
  Version nvcc_version;  ///< as nvcc itself says; only the one on PATH is asked
  std::string libdevice;
  int newest_gcc = 0;
  Strings library_folders;
  std::string installer;  ///< of an environment, where it says: "uv", "conda", "micromamba"
};

struct CudnnHeader {
  std::string path;
  Version version;
};

struct Compiler {
  std::string path;
  Version version;
};

struct Toolchain {
  std::vector<Toolkit> toolkits;
  std::vector<CudnnHeader> cudnn_headers;  ///< in the order that a build finds them
  Compiler host_compiler;                  ///< the one that nvcc would run
  std::vector<Compiler> other_compilers;   ///< g++-N on PATH
  std::string xla_data_folder;             ///< --xla_gpu_cuda_data_dir in XLA_FLAGS
  bool xla_finds_libdevice = false;

  const Toolkit* named_by(const std::string& name) const {
    return first_where(toolkits, [&](const auto& entry) { return contains(entry.named_by, name); });
  }
};

inline constexpr const char* nvcc_on_path = "nvcc on PATH";

}  // namespace cudasmoke
