#include <cerrno>

#include "inspect/tree.hpp"

namespace cudasmoke::fake {
namespace {

class Machine : public Tree {
 protected:
  void pci(const std::string& address, const std::string& vendor, const std::string& kind,
           const std::string& device) {
    const auto folder = "/sys/devices/" + address;
    link("/sys/bus/pci/devices/" + address, folder);
    write(folder + "/vendor", vendor + "\n");
    write(folder + "/class", kind + "\n");
    write(folder + "/device", device + "\n");
  }
};

TEST_F(Machine, WhatCannotBeSeenIsNotCalledAbsent) {
  folder("/sys/bus/pci/devices");
  const auto survey = run();
  EXPECT_THAT(survey.pci.reason(), HasSubstr("is empty"));
  EXPECT_THAT(survey.kernel_module.reason(), HasSubstr("/proc/modules"));
  EXPECT_THAT(run(HostTask::hardware).modules_on_disk.reason(), HasSubstr("/lib/modules"));
  EXPECT_THAT(run(HostTask::hardware).kernel_log.reason(), HasSubstr("/dev/kmsg"));
  write("/proc/modules", "nouveau 1 0\n");
  EXPECT_TRUE(run().kernel_module.is_absent());
}

TEST_F(Machine, PortsAreReadWithTheCountersThatTheyHave) {
  EXPECT_THAT(run(HostTask::bus).network.reason(), HasSubstr("/sys/class/infiniband"));
  folder("/sys/class");
  EXPECT_TRUE(run(HostTask::bus).network.is_absent());
  for (const std::string adapter : {"i40iw0", "mlx5_0"}) {
    const auto port = "/sys/class/infiniband/" + adapter + "/ports/1/";
    write(port + "state", "4: ACTIVE\n");
    write(port + "link_layer", "InfiniBand\n");
    write(port + "rate", "400 Gb/sec (4X NDR)\n");
    write(port + "counters/link_downed", adapter == "mlx5_0" ? "3\n" : "N/A (no PMA)\n");
  }
  write("/sys/class/infiniband/i40iw0/node_type", "4: RNIC\n");
  const auto ports = run(HostTask::bus).network->ports;
  ASSERT_EQ(ports.size(), 2U);
  EXPECT_TRUE(ports[0].is_roce() && ports[0].errors.empty());
  EXPECT_EQ(ports[1].name + " " + port_text(ports[1]), "mlx5_0:1 400 Gb/s InfiniBand");
  EXPECT_EQ(ports[1].errors.at("link_downed"), 3U);
}

TEST_F(Machine, OnlyNvidiasGpusAndSwitchesAreListed) {
  pci("0000:00:02.0", "0x8086", "0x030000", "0x3e92");
  pci("0000:01:00.0", "0x10de", "0x030200", "0x2330");
  pci("0000:01:00.1", "0x10de", "0x040300", "0x22ba");
  pci("0000:02:00.0", "0x10de", "0x068000", "0x22a3");
  link("/sys/devices/0000:01:00.0/driver", "../../bus/pci/drivers/vfio-pci");
  write("/sys/devices/0000:01:00.0/config", std::string(64, '\xff'));
  const auto devices = *run().pci;
  EXPECT_THAT(touched, Not(Contains(HasSubstr("/config"))));
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_EQ(devices[0].driver, "vfio-pci");
  EXPECT_EQ(devices[0].device_id, "0x2330");
  EXPECT_TRUE(devices[1].nvswitch);
  EXPECT_FALSE(run(HostTask::hardware).pci->at(0).answers);
  EXPECT_TRUE(run(HostTask::hardware).pci->at(1).answers);
}

TEST_F(Machine, ReadsTheRunningModule) {
  write("/proc/modules", "nvidia 1 0\n");
  write("/sys/module/nvidia/version", "550.54.14\n");
  EXPECT_EQ(run().kernel_module->version.text(), "550.54.14");
  write("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module  570.26  x\n");
  write("/proc/devices", "Character devices:\n510 nvidia-uvm\n");
  folder("/proc/driver/nvidia/gpus/0000:01:00.0");
  folder("/proc/driver/nvidia-nvswitch/devices");
  const auto module = *run().kernel_module;
  EXPECT_EQ(module.version.text(), "570.26");
  EXPECT_EQ(std::tuple(module.open, module.uvm_major, module.gpus, module.nvswitches),
            std::tuple(true, 510, 1, 0));
}

TEST_F(Machine, FindsTheKernelsThatHaveAModule) {
  write("/proc/sys/kernel/osrelease", "6.8.0\n");
  write("/lib/modules/6.5.0/updates/dkms/nvidia.ko.zst");
  write("/lib/modules/6.8.0/modules.dep",
        "kernel/nvidiafb.ko:\nkernel/nvidia-550/nvidia.ko: a.ko\n");
  EXPECT_THAT(run(HostTask::hardware).modules_on_disk->kernels, ElementsAre("6.5.0"));
  write("/lib/modules/6.8.0/kernel/nvidia-550/nvidia.ko");
  EXPECT_EQ(run(HostTask::hardware).modules_on_disk->path,
            "/lib/modules/6.8.0/kernel/nvidia-550/nvidia.ko");
}

TEST_F(Machine, TellsTheDriversPackagesByThoseThatAreInstalled) {
  write("/lib/modules/6.8.0/modules.dep");
  const auto with = [&](const std::string& file) {
    write("/var/lib/dpkg/info/" + file);
    const auto modules = run(HostTask::hardware).modules_on_disk.or_empty();
    return std::pair(modules.server_packages, modules.branchless_packages);
  };
  EXPECT_EQ(with("libnvidia-compute-580:amd64.md5sums"), std::pair(false, false));
  EXPECT_EQ(with("nvidia-kernel-common.list"), std::pair(false, false));
  EXPECT_EQ(with("nvidia-kernel-common-580-server.md5sums"), std::pair(true, false));
  EXPECT_EQ(with("libnvidia-compute:amd64.md5sums"), std::pair(true, true));
}

TEST_F(Machine, OnlyTheHardwareTaskOpensDeviceFiles) {
  for (const auto* name : {"nvidiactl", "nvidia-uvm", "nvidia12", "nvidia-modeset"}) {
    write(std::string("/dev/") + name);
    set_mode(std::string("/dev/") + name, 0666);
  }
  set_mode("/dev/nvidia-uvm", 0444);
  job.avoid = {"/dev/nvidia12"};
  const auto guard = without_privileges();
  if (!guard) GTEST_SKIP() << "cannot give up root";
  EXPECT_EQ(run().device_nodes->at(1).open_error, 0);
  const auto nodes = *run(HostTask::hardware).device_nodes;
  ASSERT_EQ(nodes.size(), 3U);
  EXPECT_EQ(nodes[0].open_error, 0);
  EXPECT_EQ(nodes[1].open_error, EACCES);
  EXPECT_EQ(nodes[1].mode, 0444U);
  EXPECT_FALSE(nodes[1].character_device);
  EXPECT_EQ(nodes[2].open_error, ETIMEDOUT);
}

TEST_F(Machine, DescribesTheSystemAndRecordsNoSecrets) {
  write("/etc/os-release", "ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"\n");
  write("/proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n");
  write("/run/systemd/container", "wsl\n");
  write("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c",
        std::string("\6\0\0\0\1", 5));
  library("/lib64/libcuda.so.1");
  job.environment = {{"NVIDIA_API_KEY", "secret"}, {"CUDA_VISIBLE_DEVICES", ""}};
  const auto facts = run();
  EXPECT_EQ(facts.system->distribution_version, "24.04");
  EXPECT_TRUE(facts.system->wsl);
  EXPECT_TRUE(facts.system->secure_boot);
  EXPECT_EQ(facts.system->container, "");
  EXPECT_FALSE(facts.libraries->named("libnvidia-ptxjitcompiler.so.1"));
  EXPECT_EQ(*facts.environment, (Environment{{"CUDA_VISIBLE_DEVICES", ""}}));
  write("/.dockerenv");
  EXPECT_EQ(run().system->container, "docker");
}

}  // namespace
}  // namespace cudasmoke::fake
