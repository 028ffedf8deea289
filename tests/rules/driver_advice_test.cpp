#include "rules/advice/packages.hpp"
#include "rules/machines.hpp"

namespace cudasmoke::rules::test {
namespace {

Record host(const std::string& distribution, const std::string& version, const Strings& ids) {
  auto record = without_gpu();
  auto& system = *record.facts.system;
  system.distribution = distribution;
  system.distribution_like = distribution == "rocky" ? "rhel" : "";
  system.distribution_version = version;
  system.root = true;
  for (const auto& id : ids) record.facts.pci->push_back({.device_id = id});
  return record;
}

std::string driver_lines(const Record& record) {
  return join(install_driver(Diagnosis(record)), "; ");
}

TEST(DriverAdvice, FitsTheCardAndTheDistribution) {
  const std::string v100 = "0x1db4";
  const std::string h100 = "0x2330";
  const std::string rtx5090 = "0x2b85";
  for (const auto& [record, ending] : std::vector<std::pair<Record, std::string>>{
           {host("ubuntu", "24.04", {h100}), "ubuntu-drivers install"},
           {host("ubuntu", "24.04", {rtx5090}), "install nvidia-driver-580-open"},
           {host("ubuntu", "24.04", {h100, v100}), "install nvidia-driver-580"},
           {host("debian", "12", {rtx5090}), " nvidia-open"},
           {host("debian", "12", {v100}), " cuda-drivers-580"},
           {host("rocky", "9.4", {h100}),
            "enable nvidia-driver:open-dkms; dnf install kernel-devel-matched nvidia-open"},
           {host("rocky", "9.4", {v100}),
            "enable nvidia-driver:580-dkms; dnf install kernel-devel-matched cuda-drivers"},
           {host("rocky", "10.0", {h100}),
            "epel-release dnf-plugins-core; dnf config-manager --set-enabled crb; dnf install "
            "kernel-devel-matched nvidia-open"}}) {
    EXPECT_THAT(driver_lines(record), testing::EndsWith(ending));
  }
  EXPECT_THAT(driver_lines(host("rocky", "10.0", {h100})), testing::Not(HasSubstr("module")));
  const auto both = host("ubuntu", "24.04", {v100, rtx5090});
  EXPECT_EQ(driver_lines(both), "");
  EXPECT_THAT(driver_advice(Diagnosis(both)),
              AllOf(HasSubstr("branch 580"), HasSubstr("No driver runs both")));
}

TEST(DriverAdvice, KeepsUbuntusServerDriver) {
  auto record = healthy();
  record.facts.modules_on_disk = ModulesOnDisk{.open = true, .server_packages = true};
  EXPECT_THAT(driver_lines(record), testing::EndsWith("nvidia-driver-580-server-open"));
  EXPECT_THAT(install_driver_libraries(Diagnosis(record)),
              ElementsAre(testing::EndsWith("libnvidia-compute-580-server")));
}

TEST(DriverAdvice, KeepsNvidiasOwnPackagesOnUbuntu) {
  auto record = healthy();
  record.facts.kernel_module->version = Version::parse("595.71.05");
  record.facts.kernel_module->open = true;
  record.facts.modules_on_disk = ModulesOnDisk{.branchless_packages = true};
  EXPECT_THAT(driver_lines(record), testing::EndsWith(" nvidia-open"));
  EXPECT_THAT(install_driver_libraries(Diagnosis(record)),
              ElementsAre(testing::EndsWith("--reinstall 'libnvidia-compute=595.71.05-*'")));
}

TEST(PackageAdvice, AsksForTheBuildOfTheToolkitsMajor) {
  const auto line = [](const Record& record, const std::string& library) {
    return install_libraries(Diagnosis(record), {.libraries = {library}, .cuda = {12, 6}}).back();
  };
  EXPECT_THAT(line(healthy(), "libnccl.so.2"), HasSubstr("'libnccl2=*+cuda12.*'"));
  EXPECT_THAT(line(healthy(), "libcudnn.so.8"), HasSubstr("'libcudnn8=*+cuda12.*'"));
  EXPECT_THAT(line(host("rocky", "9.4", {}), "libnccl.so.2"),
              HasSubstr("'libnccl-[0-9]*cuda12.*'"));
}

}  // namespace
}  // namespace cudasmoke::rules::test
