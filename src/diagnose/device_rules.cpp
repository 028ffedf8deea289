#include <fmt/format.h>

#include <cerrno>

#include "diagnose/packages.hpp"
#include "diagnose/rules.hpp"

namespace cudasmoke::diagnose {
namespace {

constexpr const char* control_node = "/dev/nvidiactl";
constexpr const char* uvm_node = "/dev/nvidia-uvm";

const DeviceNode* node_at(const Inquiry& inquiry, std::string_view path) {
  return first_where(inquiry.facts.device_nodes.or_empty(),
                     [&](const DeviceNode& node) { return node.path == path; });
}

bool is_denied(const DeviceNode& node) {
  return node.open_error == EACCES || node.open_error == EPERM || !node.character_device;
}

/// The device files that keep us out. A scheduler denies the GPUs of other jobs on purpose, so a
/// GPU's own file counts only when no GPU is left.
std::vector<DeviceNode> denied_nodes(const Inquiry& inquiry) {
  std::vector<DeviceNode> denied;
  std::vector<DeviceNode> gpus;
  for (const auto& node : inquiry.facts.device_nodes.or_empty()) {
    const bool shared =
        node.path == control_node || node.path == uvm_node || node.path == "/dev/dxg";
    if (shared && is_denied(node)) denied.push_back(node);
    if (to_integer(after(node.path, "/dev/nvidia"))) gpus.push_back(node);
  }
  if (std::ranges::all_of(gpus, is_denied)) append(denied, gpus);
  return denied;
}

void advise_on_node(const Inquiry& inquiry, Cause& cause, const std::vector<DeviceNode>& denied) {
  const DeviceNode& node = denied.front();
  const bool contained = !inquiry.system.container.empty();
  if (!node.character_device) {
    return advise(cause, contained ? "Start the container again, passing the device with --gpus or "
                                     "--device and not as a volume."
                                   : "Remove or unmount what stands in its place, then run "
                                     "`nvidia-modprobe -u -c 0` as root to make the device file.");
  }
  if (node.open_error == EPERM) {
    return advise(cause, contained ? "Start the container again. If it lost the GPU while running, "
                                     "after a `systemctl daemon-reload` on the "
                                     "host, pass the /dev/nvidia* files with --device or use CDI."
                                   : "Ask the scheduler for a GPU (Slurm: --gres=gpu:1), or allow "
                                     "the device in the service's DeviceAllow.");
  }
  constexpr unsigned group_read_write = 060;
  const bool by_group = (node.mode & group_read_write) == group_read_write && !node.group.empty() &&
                        node.group != "root" && !inquiry.system.user.empty();
  if (by_group && contained) {
    return advise(cause, fmt::format("Start the container again with --group-add {}.", node.group));
  }
  if (by_group) {
    return advise(cause, fmt::format("Join the group {}, then log in again.", node.group),
                  {as_root(inquiry, fmt::format("usermod -aG {} {}", shell_word(node.group),
                                                shell_word(inquiry.system.user)))});
  }
  Strings paths;
  for (const auto& entry : denied) paths.push_back(shell_word(entry.path));
  advise(cause,
         "Give the files the driver's usual mode. If it is lost at boot, look for "
         "NVreg_DeviceFileMode in /etc/modprobe.d, or a udev rule.",
         {as_root(inquiry, "chmod 666 " + join(paths, " "))});
}

bool check_denied_nodes(Inquiry& inquiry) {
  const auto denied = denied_nodes(inquiry);
  const auto failed = inquiry.unexplained(is_cuda_call);
  if (denied.empty() || (reached_gpu(inquiry) && failed.empty())) return false;
  const DeviceNode& first = denied.front();
  auto cause = new_cause("device-node-unusable",
                         first.open_error == EPERM    ? "a cgroup denies this process " + first.path
                         : first.open_error == EACCES ? "this user may not open " + first.path
                                                      : first.path + " is not a device file",
                         "device files");
  for (const auto& node : denied) {
    add_evidence(cause, "found",
                 fmt::format("{}, mode {:03o}{}{}", node.path, node.mode & 0777U,
                             node.group.empty() ? "" : ", group " + node.group,
                             node.character_device ? "" : ", not a character device"));
  }
  add_evidence(cause, "required", "a character device that this user can read and write");
  add_symptom(cause, failed);
  advise_on_node(inquiry, cause, denied);
  inquiry.report(std::move(cause), failed);
  return true;
}

/// The statuses that cuInit gives when it cannot talk to the kernel.
Stages failed_to_start(const Inquiry& inquiry) {
  return inquiry.unexplained(cuda_status(
      {status::unknown, status::not_initialized, status::operating_system, status::no_device}));
}

bool check_absent_nodes(Inquiry& inquiry) {
  const auto failed = failed_to_start(inquiry);
  const auto& nodes = inquiry.facts.device_nodes;
  if (failed.empty() || reached_gpu(inquiry) || !inquiry.facts.kernel_module ||
      !nodes.reason().empty() || inquiry.system.wsl || inquiry.system.jetson) {
    return false;
  }
  const bool has_gpu = std::ranges::any_of(nodes.or_empty(), [](const DeviceNode& node) {
    return to_integer(after(node.path, "/dev/nvidia")).has_value();
  });
  const bool has_control = node_at(inquiry, control_node) != nullptr;
  if (has_gpu && has_control) return false;
  const bool contained = !inquiry.system.container.empty();
  auto cause = new_cause(contained ? "container-without-gpu" : "device-node-unusable",
                         fmt::format("the NVIDIA driver is running, but {} does not exist{}",
                                     has_control ? "a /dev/nvidiaN" : control_node,
                                     contained ? " in this container" : ""),
                         "device files");
  add_evidence(cause, "required", "/dev/nvidiactl and one /dev/nvidiaN for each GPU");
  add_symptom(cause, failed);
  if (contained) {
    advise(cause,
           "Start the container again with a GPU: `--gpus all`, and NVIDIA_VISIBLE_DEVICES neither "
           "empty nor none.");
  } else {
    advise(cause,
           "Have the driver make its device files. nvidia-persistenced does so at every boot.",
           {as_root(inquiry, "nvidia-smi")});
  }
  inquiry.report(std::move(cause), failed);
  return true;
}

void check_uvm(Inquiry& inquiry) {
  const auto failed = inquiry.unexplained(
      cuda_status({status::unknown, status::not_initialized, status::operating_system}));
  if (failed.empty() || !inquiry.facts.kernel_module || inquiry.system.wsl || inquiry.system.jetson)
    return;
  const int major = inquiry.facts.kernel_module->uvm_major;
  const auto* const node = node_at(inquiry, uvm_node);
  const auto make_node = as_root(inquiry, "nvidia-modprobe -u -c 0");
  auto cause = new_cause("uvm-unusable", "", "nvidia_uvm");
  auto& summary = cause.finding.summary;
  std::string advice = "Load it and make its device file.";
  Strings commands{as_root(inquiry, "modprobe nvidia_uvm"), make_node};
  if (major == 0 && (node == nullptr || node->open_error != 0)) {
    summary = "the kernel module nvidia_uvm, which CUDA needs, is not loaded";
  } else if (node == nullptr && inquiry.facts.device_nodes) {
    summary = "/dev/nvidia-uvm, which CUDA needs, does not exist";
    advice = "Make the device file.";
    commands = {make_node};
  } else if (node != nullptr && major != 0 && node->major != 0 && node->major != major) {
    summary = "/dev/nvidia-uvm is stale: it leads to another device than nvidia_uvm";
    add_evidence(cause, "found",
                 fmt::format("device major {}, and the module has {}", node->major, major));
    advice = "Make the device files again.";
    commands = {as_root(inquiry, "rm -f /dev/nvidia-uvm /dev/nvidia-uvm-tools"), make_node};
  } else if (inquiry.system.suspend_count > 0 || (node != nullptr && node->open_error != 0)) {
    summary = inquiry.system.suspend_count > 0
                  ? "the kernel module nvidia_uvm seems stuck after a suspend"
                  : "/dev/nvidia-uvm does not open";
    add_evidence(cause, "suspends", fmt::format("{} since boot", inquiry.system.suspend_count));
    advice = "End the programs that use CUDA and load the module again, or reboot.";
    commands = {as_root(inquiry, "rmmod nvidia_uvm"), as_root(inquiry, "modprobe nvidia_uvm")};
  } else {
    return;
  }
  add_evidence(cause, "required", "a working /dev/nvidia-uvm; nvidia-smi does not use it");
  add_symptom(cause, failed);
  if (!inquiry.system.container.empty()) {
    advice += fmt::format(" Do that on the host (`{}`), then start the container again.",
                          join(commands, "; "));
    commands.clear();
  }
  advise(cause, advice, commands);
  inquiry.report(std::move(cause), failed);
}

void check_fabric(Inquiry& inquiry) {
  const auto failed = inquiry.unexplained(cuda_status({status::system_not_ready}));
  if (failed.empty()) return;
  auto cause =
      new_cause("fabric-not-ready",
                "the GPUs wait for Fabric Manager to set up their NVSwitch fabric", "fabric");
  const auto on_bus = std::ranges::count_if(inquiry.facts.pci.or_empty(), &PciDevice::nvswitch);
  const auto switches =
      std::max<std::ptrdiff_t>(on_bus, inquiry.facts.kernel_module.or_empty().nvswitches);
  add_evidence(cause, "NVSwitch",
               switches > 0 ? fmt::format("{} found", switches)
                            : "none visible from here; a virtual machine's host may own them");
  const auto module = kernel_driver_version(inquiry);
  add_evidence(cause, "required",
               "nvidia-fabricmanager running, in exactly the driver's version" +
                   (module ? ", " + module.text() : ""));
  add_symptom(cause, failed);
  const bool here = inquiry.system.container.empty();
  advise(cause,
         fmt::format("{} nvidia-fabricmanager. If it is absent or will not start, install the "
                     "package whose version equals the driver's.",
                     here ? "Start" : "On the host, start"),
         here ? Strings{as_root(inquiry, "systemctl enable --now nvidia-fabricmanager"),
                        "systemctl status nvidia-fabricmanager"}
              : Strings{});
  inquiry.report(std::move(cause), failed);
}

void check_mig(Inquiry& inquiry) {
  const auto& gpus = inquiry.facts.nvml.or_empty().gpus;
  Strings empty;
  for (const auto& gpu : gpus) {
    if (gpu.mig_enabled && gpu.mig_instances == 0) empty.push_back(gpu.uuid);
  }
  auto failed = inquiry.unexplained(is_cuda_call);
  const bool none_usable =
      std::ranges::none_of(gpus, [](const NvmlGpu& gpu) { return gpu.mig_instances > 0; });
  std::erase_if(failed, [&](const Stage* stage) {
    return stage->device.empty() ? !none_usable : !contains(empty, stage->device);
  });
  if (empty.empty() || failed.empty()) return;
  if (empty.size() < gpus.size() && inquiry.raised("devices-hidden")) return;
  auto cause =
      new_cause("mig-without-instance",
                "MIG mode is on, but no instance has been created, so CUDA sees no GPU", "MIG");
  add_evidence(cause, "found", "MIG enabled with 0 instances on " + listed(empty));
  add_evidence(cause, "required", "a GPU instance with a compute instance, or MIG off");
  add_symptom(cause, failed);
  advise(
      cause,
      "Create instances (`nvidia-smi mig -lgip` lists the profiles for `nvidia-smi mig -C -cgi`), "
      "or turn MIG off on the host.",
      inquiry.system.container.empty()
          ? Strings{as_root(inquiry, "nvidia-smi -i " + shell_word(join(empty, ",")) + " -mig 0")}
          : Strings{});
  inquiry.report(std::move(cause), failed);
}

}  // namespace

void check_device_access(Inquiry& inquiry) {
  if (lacks_kernel_driver(inquiry)) return;
  check_fabric(inquiry);
  if (!check_denied_nodes(inquiry) && !check_absent_nodes(inquiry)) check_uvm(inquiry);
  check_visible_devices(inquiry);
  check_mig(inquiry);
}

}  // namespace cudasmoke::diagnose
