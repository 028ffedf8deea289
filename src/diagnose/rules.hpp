#pragma once

#include "diagnose/inquiry.hpp"

// The rules, in the order in which find_causes applies them. An earlier rule has the better
// evidence: a later one looks only at failures that are still unexplained, unless what it sees is
// a fault in its own right.
namespace cudasmoke::diagnose {

/// Folders that do not answer.
void check_folders(Inquiry& inquiry);
/// Whether there is a GPU with a kernel driver, and whether this process was given it.
void check_machine(Inquiry& inquiry);
/// Whether check_machine found that no libcuda, however good, could reach a GPU.
bool lacks_kernel_driver(const Inquiry& inquiry);
/// Whether libcuda is the real one, and fits the kernel module and the runtime.
void check_driver_library(Inquiry& inquiry);
/// Device files, nvidia_uvm, the fabric and MIG; it also applies check_visible_devices.
void check_device_access(Inquiry& inquiry);
void check_visible_devices(Inquiry& inquiry);
/// Whether each library can be found and loaded.
void check_library_files(Inquiry& inquiry);
/// Whether the libraries that load belong together.
void check_library_versions(Inquiry& inquiry);
/// Whether the GPU had room for us.
void check_resources(Inquiry& inquiry);
/// Executable stacks, and what the real loader refused although the files gave no sign of it.
void check_loader_errors(Inquiry& inquiry);
/// Whether there is code for this GPU.
void check_gpu_code(Inquiry& inquiry);
void check_toolchain(Inquiry& inquiry);
/// Wrong numbers, work that did not run on the GPU, and calls that never returned.
void check_outcomes(Inquiry& inquiry);
/// Covers every stage that is left.
void admit_unknown_failures(Inquiry& inquiry);

}  // namespace cudasmoke::diagnose
