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
/// What the files of a Python environment show: shadowed imports, builds without CUDA, companions
/// that do not fit, and wheels that overlap.
void check_framework_builds(Inquiry& inquiry);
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
/// What a framework needs beyond libraries that load.
void check_framework_needs(Inquiry& inquiry);
void check_toolchain(Inquiry& inquiry);
/// Wrong numbers, work that did not run on the GPU, and calls that never returned.
void check_outcomes(Inquiry& inquiry);
/// Covers every stage that is left.
void admit_unknown_failures(Inquiry& inquiry);

/// Covers the failures of the inquiry's framework, once those of our stages have their causes.
void explain_framework_failures(Inquiry& inquiry);
/// Adds to a cause what the inquiry's framework was built for, and where to find another build.
void add_framework_context(const Inquiry& inquiry, Cause& cause);
/// The stages of the inquiry's framework, one for each GPU.
Stages framework_stages_of(const Inquiry& inquiry);
/// Whether it was run, and passed everywhere.
bool framework_works(const Inquiry& inquiry);

}  // namespace cudasmoke::diagnose
