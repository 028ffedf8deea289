#include "rules/advice/driver.hpp"

#include <fmt/format.h>

#include "tables/dkms_sources.hpp"
#include "tables/gpu_drivers.hpp"
#include "tables/toolkits.hpp"

namespace cudasmoke::rules {
namespace {

/// The package of the running kernel's headers, if we know the distribution.
Strings kernel_headers(const System& system) {
  const auto* const manager = manager_of(system);
  if (manager == nullptr) return {};
  if (manager->manager == PackageManager::dnf && mentions(system.kernel, "uek"))
    return {"kernel-uek-devel-" + system.kernel};
  if (is_like(system, "rhel") && system.distribution != "amzn" &&
      Version::parse(system.distribution_version).major() >= 9)
    return {system.kernel.ends_with("+64k") ? "kernel-64k-devel-matched" : "kernel-devel-matched"};
  return {replace_all(std::string(manager->headers), "{kernel}", system.kernel)};
}

/// The lines without which dnf does not find dkms.
Strings enable_dkms_source(const Diagnosis& diagnosis) {
  const auto& system = diagnosis.system;
  const int major = Version::parse(system.distribution_version).major();
  const auto* const row = first_where(tables::dkms_sources, [&](const auto& it) {
    return contains(it.distributions, system.distribution) && major < it.before;
  });
  if (row == nullptr) return {};
  const auto filled = [&](std::string_view text) {
    return replace_all(replace_all(std::string(text), "{major}", std::to_string(major)),
                       "{architecture}", shell_word(system.architecture));
  };
  auto commands = system_install(diagnosis, {filled(row->epel), "dnf-plugins-core"});
  commands.push_back(as_root(diagnosis, filled(row->builder)));
  return commands;
}

/// What the machine's GPUs ask of a driver.
struct DriverNeed {
  const tables::GpuDriversRow* old = nullptr;   ///< the generation whose support has ended first
  const tables::GpuDriversRow* open = nullptr;  ///< one that only the open modules run
  bool known = false;

  int last_branch() const { return old != nullptr ? old->last_branch.value_or(0) : 0; }
};

DriverNeed need_of(const Diagnosis& diagnosis) {
  DriverNeed need;
  const auto take = [&](auto holds) {
    const auto* const row = tables::last_where(tables::gpu_drivers, holds);
    if (row == nullptr) return;
    need.known = true;
    if (row->modules == Modules::open) need.open = row;
    if (row->last_branch && (need.old == nullptr || row < need.old)) need.old = row;
  };
  for (const auto& capability : diagnosis.machine.capabilities)
    take([&](const auto& row) { return capability >= row.capability; });
  for (const auto& device : diagnosis.facts.pci.or_empty()) {
    const bool elsewhere = device.set_aside || device.driver.starts_with("vfio");
    if (device.nvswitch || elsewhere) continue;
    take(
        [&](const auto& row) { return !row.first_id.empty() && device.device_id >= row.first_id; });
  }
  return need;
}

const char* server_suffix(const Diagnosis& diagnosis) {
  return diagnosis.facts.modules_on_disk.or_empty().server_packages ? "-server" : "";
}

/// Ubuntu's own packages would replace these, and may not have their branch.
bool has_branchless_packages(const Diagnosis& diagnosis) {
  return diagnosis.facts.modules_on_disk.or_empty().branchless_packages;
}

/// Ubuntu's own tool chooses a branch that lists the card, but heeds neither the flavour that
/// Blackwell needs nor that the machine has a -server driver.
Strings ubuntu_driver(const Diagnosis& diagnosis, const DriverNeed& need) {
  const auto& installed = diagnosis.facts.modules_on_disk.or_empty();
  if (need.old == nullptr && need.open == nullptr && !installed.server_packages) {
    auto commands = system_install(diagnosis, {"ubuntu-drivers-common"});
    commands.push_back(as_root(diagnosis, "ubuntu-drivers install"));
    return commands;
  }
  const int current = std::max(Version(tables::toolkits.back().least_driver).major(),
                               kernel_driver_version(diagnosis).major());
  const bool open = need.old == nullptr && (need.open != nullptr || installed.open);
  return system_install(diagnosis, {fmt::format("nvidia-driver-{}{}{}",
                                                need.old != nullptr ? need.last_branch() : current,
                                                server_suffix(diagnosis), open ? "-open" : "")});
}

Strings nvidia_driver(const Diagnosis& diagnosis, const DriverNeed& need) {
  const auto& system = diagnosis.system;
  auto packages = kernel_headers(system);
  if (uses(system, PackageManager::pacman)) {
    append(packages, {"nvidia-open-dkms", "nvidia-utils"});
    return need.old != nullptr ? Strings{} : system_install(diagnosis, packages);
  }
  // A repository has no driver that is older than its first toolkit's.
  const auto oldest = oldest_packaged_release(system);
  const auto* const first =
      first_where(tables::toolkits, [&](auto& row) { return oldest == row.release; });
  if (need.old != nullptr && first != nullptr &&
      Version(first->paired_driver).major() > need.last_branch())
    return {};
  const auto& running = diagnosis.facts.kernel_module;
  const bool open =
      need.old == nullptr && (need.open != nullptr || (running ? running->open : need.known));
  const bool has_streams =
      system.distribution == "amzn" ||
      (is_like(system, "rhel") && Version::parse(system.distribution_version).major() < 10);
  const bool by_name = need.old != nullptr && !has_streams;
  // Without streams, dnf holds a branch only by a lock.
  const bool by_lock = by_name && uses(system, PackageManager::dnf);
  if (uses(system, PackageManager::zypper)) packages.clear();
  packages.push_back(open                  ? "nvidia-open"
                     : by_name && !by_lock ? fmt::format("cuda-drivers-{}", need.last_branch())
                                           : "cuda-drivers");
  auto commands = nvidia_install(diagnosis, packages, false);
  if (commands.empty()) return commands;
  const auto sources = enable_dkms_source(diagnosis);
  commands.insert(commands.begin(), sources.begin(), sources.end());
  if (!has_streams && !by_lock) return commands;
  const auto stream = need.old != nullptr ? std::to_string(need.last_branch())
                      : open              ? "open"
                                          : "latest";
  const auto before =
      has_streams
          ? Strings{as_root(diagnosis, "dnf module reset nvidia-driver"),
                    as_root(diagnosis, "dnf module enable nvidia-driver:" + stream + "-dkms")}
          : Strings{as_root(diagnosis, "dnf versionlock add '*nvidia*" + stream + "*'")};
  commands.insert(commands.end() - 1, before.begin(), before.end());
  return commands;
}

}  // namespace

std::string driver_is_elsewhere(const Diagnosis& diagnosis) {
  if (diagnosis.system.wsl) {
    return "Under WSL the driver is the Windows one: change it in Windows, then run `wsl "
           "--shutdown` there. Never install a Linux driver inside WSL.";
  }
  if (!diagnosis.system.container.empty()) {
    return "The driver belongs to the host: change it there and start the container again. Never "
           "install a driver inside a container.";
  }
  return diagnosis.system.jetson
             ? "On Jetson the driver comes with JetPack and changes only with it."
             : "";
}

std::string driver_advice(const Diagnosis& diagnosis) {
  const auto need = need_of(diagnosis);
  Strings sentences{driver_is_elsewhere(diagnosis)};
  if (diagnosis.system.wsl || diagnosis.system.jetson) return sentences.front();
  if (need.old != nullptr) {
    sentences.push_back(
        fmt::format("A {} GPU needs the proprietary kernel modules, and branch {} is its last.",
                    need.old->name, need.old->last_branch.value_or(0)));
  }
  if (need.open != nullptr)
    sentences.push_back(fmt::format("A {} GPU needs the open kernel modules.", need.open->name));
  if (need.old != nullptr && need.open != nullptr) sentences.emplace_back("No driver runs both.");
  return trim(join(sentences, " "));
}

Strings install_driver(const Diagnosis& diagnosis) {
  const auto need = need_of(diagnosis);
  if (!driver_is_elsewhere(diagnosis).empty() || (need.old != nullptr && need.open != nullptr))
    return {};
  return is_like(diagnosis.system, "ubuntu") && !has_branchless_packages(diagnosis)
             ? ubuntu_driver(diagnosis, need)
             : nvidia_driver(diagnosis, need);
}

Strings install_driver_libraries(const Diagnosis& diagnosis) {
  const auto module = kernel_driver_version(diagnosis);
  if (!driver_is_elsewhere(diagnosis).empty() || !module) return {};
  if (is_like(diagnosis.system, "ubuntu")) {
    // One name serves every branch, so the version must be asked for.
    const auto package =
        has_branchless_packages(diagnosis)
            ? fmt::format("libnvidia-compute={}-*", module.text())
            : fmt::format("libnvidia-compute-{}{}", module.major(), server_suffix(diagnosis));
    return system_install(diagnosis, {package}, true);
  }
  const auto* const manager = manager_of(diagnosis.system);
  if (manager == nullptr) return {};
  return system_install(diagnosis, {std::string(manager->driver_library)},
                        manager->manager != PackageManager::dnf);
}

Strings rebuild_kernel_module(const Diagnosis& diagnosis) {
  if (!driver_is_elsewhere(diagnosis).empty()) return {};
  auto commands = enable_dkms_source(diagnosis);
  auto packages = kernel_headers(diagnosis.system);
  if (!commands.empty()) packages.emplace_back("dkms");
  append(commands, system_install(diagnosis, packages));
  commands.push_back(as_root(diagnosis, "dkms autoinstall"));
  commands.push_back(as_root(diagnosis, "modprobe nvidia"));
  return commands;
}

std::string rebuild_initramfs(const Diagnosis& diagnosis) {
  const auto* const manager = manager_of(diagnosis.system);
  return as_root(diagnosis,
                 std::string(manager != nullptr ? manager->initramfs : "dracut --force"));
}

}  // namespace cudasmoke::rules
