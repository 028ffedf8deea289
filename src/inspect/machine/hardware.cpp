#include <fmt/format.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <cstring>

#include "inspect/account.hpp"
#include "inspect/machine/machine.hpp"
#include "inspect/parsers.hpp"

// sysmacros.h defines these, and they would rename the members of Version.
#undef major
#undef minor

namespace cudasmoke::inspect {
namespace {

constexpr const char* pci_devices = "/sys/bus/pci/devices";
constexpr std::size_t kernel_log_lines = 60;

std::string failure_at(std::string_view path, int error) {
  return fmt::format("{}: {}", path, error != 0 ? std::strerror(error) : "is empty");
}

std::optional<PciDevice> nvidia_device(Files& files, const std::string& folder) {
  const auto attribute = [&](std::string_view name) {
    return lower(trim(files.text(path_in(folder, name), 16)));
  };
  if (attribute("vendor") != "0x10de") return std::nullopt;
  const auto kind = attribute("class");
  const auto id = attribute("device");
  // An NVSwitch is an "other bridge". So are parts of nForce chipsets, whose ids are below 0x1000.
  const bool nvswitch = kind.starts_with("0x0680") && !id.starts_with("0x0");
  if (!nvswitch && !kind.starts_with("0x03")) return std::nullopt;
  return PciDevice{.address = name_of(folder),
                   .device_id = id,
                   .nvswitch = nvswitch,
                   .driver = name_of(files.link_target(path_in(folder, "driver")))};
}

/// The module that modprobe would load, or else one that depmod has not been told about.
std::string nvidia_module_in(Files& files, const std::string& kernel) {
  const auto index = files.text(path_in(kernel, "modules.dep"), std::size_t{8} << 20U);
  for (const auto& line : lines(index)) {
    const auto entry = line.substr(0, line.find(':'));
    auto path = entry.starts_with('/') ? entry : path_in(kernel, entry);
    if (is_nvidia_module(entry) && files.is_file(path)) return path;
  }
  for (const auto* folder : {"updates/dkms", "updates", "extra", "extra/nvidia", "extramodules",
                             "weak-updates/nvidia", "kernel/drivers/video"}) {
    for (const auto& path : files.children(path_in(kernel, folder), "nvidia")) {
      if (is_nvidia_module(path) && files.is_file(path)) return path;
    }
  }
  return {};
}

}  // namespace

Fact<std::vector<PciDevice>> read_pci(Files& files) {
  const auto& bus = files.listing(pci_devices);
  if (bus.entries.empty()) {
    return Fact<std::vector<PciDevice>>::unreadable(failure_at(pci_devices, bus.error));
  }
  std::vector<PciDevice> devices;
  for (const auto& folder : files.children(pci_devices)) {
    if (auto device = nvidia_device(files, folder)) devices.push_back(std::move(*device));
  }
  const auto sample = path_in(files.children(pci_devices).front(), "vendor");
  if (const auto vendor = files.read(sample); devices.empty() && !vendor) {
    return Fact<std::vector<PciDevice>>::unreadable(failure_at(sample, vendor.error()));
  }
  return devices;
}

void examine_on_bus(Files& files, PciDevice& device) {
  const auto folder = path_in(pci_devices, device.address);
  // A virtual function's vendor and device always read as ones, so its class counts too.
  constexpr std::size_t identity_bytes = 12;
  device.answers =
      files.text(path_in(folder, "config"), identity_bytes) != std::string(identity_bytes, '\xff');
  device.set_aside = !contains(Strings{"", "(null)", "nvidia"},
                               trim(files.text(path_in(folder, "driver_override"), 64))) ||
                     files.exists(path_in(folder, "physfn"));
  device.unassigned_memory = lacks_address_space(files.text(path_in(folder, "resource")));
  const auto port = folder_of(files.locate(folder).real);
  device.slot = parse_pcie_link(files.text(path_in(port, "max_link_speed"), 64),
                                files.text(path_in(port, "max_link_width"), 64));
}

Fact<KernelModule> read_kernel_module(Files& files) {
  constexpr const char* folder = "/proc/driver/nvidia";
  const auto& driver = files.locate(folder);
  const auto modules = files.read("/proc/modules");
  if (driver.error != 0 && !(modules && lists_module(*modules, "nvidia"))) {
    if (driver.error != ENOENT)
      return Fact<KernelModule>::unreadable(failure_at(folder, driver.error));
    // A kernel without support for modules has /proc but no /proc/modules.
    if (modules || (modules.error() == ENOENT && files.exists("/proc/version"))) {
      return Fact<KernelModule>::absent();
    }
    return Fact<KernelModule>::unreadable(failure_at("/proc/modules", modules.error()));
  }
  auto module = parse_driver_banner(files.text(path_in(folder, "version")));
  if (!module.version) {
    module.version = Version::parse(files.text("/sys/module/nvidia/version"));
    const auto taint = files.read("/sys/module/nvidia/taint");
    module.open = taint && !mentions(*taint, "P");
  }
  module.uvm_major = parse_device_major(files.text("/proc/devices"), "nvidia-uvm");
  module.gpus = static_cast<int>(files.children(path_in(folder, "gpus")).size());
  module.nvswitches =
      static_cast<int>(files.children("/proc/driver/nvidia-nvswitch/devices").size());
  return module;
}

Fact<std::vector<DeviceNode>> read_device_nodes(Files& files) {
  if (const int error = files.listing("/dev").error) {
    return Fact<std::vector<DeviceNode>>::unreadable(failure_at("/dev", error));
  }
  Strings paths{"/dev/nvidiactl", "/dev/nvidia-uvm"};
  for (const auto& path : files.children("/dev", "nvidia")) {
    if (to_integer(after(path, "nvidia"))) paths.push_back(path);
  }
  paths.emplace_back("/dev/dxg");
  std::vector<DeviceNode> nodes;
  for (const auto& path : paths) {
    const auto& found = files.locate(path);
    if (found.error == ETIMEDOUT) nodes.push_back({.path = path, .open_error = ETIMEDOUT});
    if (found.error != 0) continue;
    nodes.push_back({.path = path,
                     .character_device = S_ISCHR(found.status.st_mode),
                     .major = static_cast<int>(gnu_dev_major(found.status.st_rdev)),
                     .mode = found.status.st_mode & 07777U,
                     .group = group_name(files, found.status.st_gid)});
  }
  return nodes;
}

Fact<ModulesOnDisk> read_modules_on_disk(Files& files) {
  constexpr const char* folder = "/lib/modules";
  const auto kernels = files.children(folder);
  if (kernels.empty()) {
    return Fact<ModulesOnDisk>::unreadable(failure_at(folder, files.listing(folder).error));
  }
  const auto running = kernel_release(files);
  ModulesOnDisk modules;
  for (const auto& kernel : kernels) {
    const auto path = nvidia_module_in(files, kernel);
    if (path.empty()) continue;
    modules.kernels.push_back(name_of(kernel));
    if (name_of(kernel) == running) modules.path = path;
  }
  // Either of these may be the package that is missing. dpkg keeps only an installed one's sums.
  for (const std::string package : {"libnvidia-compute", "nvidia-kernel-common"}) {
    for (const auto& file : files.children("/var/lib/dpkg/info", package)) {
      if (!file.ends_with(".md5sums")) continue;
      const auto rest = name_of(file).substr(package.size());
      modules.server_packages |= mentions(rest, "-server");
      modules.branchless_packages |= !rest.starts_with('-');
    }
  }
  return modules;
}

Fact<Strings> read_kernel_log(Files& files) {
  const auto records = files.drain_device("/dev/kmsg");
  if (!records) return Fact<Strings>::unreadable(failure_at("/dev/kmsg", records.error()));
  return parse_kernel_log(*records, kernel_log_lines);
}

}  // namespace cudasmoke::inspect
