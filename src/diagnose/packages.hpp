#pragma once

#include <string>

#include "diagnose/inquiry.hpp"

// The commands that install things on the machine in the record. Each function gives no commands
// where it knows none that are right.
namespace cudasmoke::diagnose {

/// The command with "sudo" in front, unless the user is root.
std::string as_root(const Inquiry& inquiry, const std::string& command);

/// Whether the distribution's packages, and little else, put libraries in this folder.
bool is_system_folder(std::string_view folder);

struct Wanted {
  Strings libraries;  ///< sonames; libcudart among them stands for the whole toolkit
  Version cuda;
  /// A file of the install to mend, which says whether pip, conda or the system owns it.
  const LibraryFile* beside = nullptr;
  Version version;  ///< the release to keep, if it is known
  bool reinstall = false;
};

Strings install_libraries(const Inquiry& inquiry, const Wanted& wanted);

/// The g++ of this major, under the name g++-N.
Strings install_gcc(const Inquiry& inquiry, int major);

/// Where the driver has to be changed when that is not here, as a sentence; otherwise empty.
std::string driver_is_elsewhere(const Inquiry& inquiry);
/// Installs the current driver, kernel module and libraries both.
Strings install_driver(const Inquiry& inquiry);
/// Installs the libcuda that belongs to the running kernel module.
Strings install_driver_libraries(const Inquiry& inquiry);
/// Builds the installed driver's module for the running kernel.
Strings rebuild_kernel_module(const Inquiry& inquiry);

}  // namespace cudasmoke::diagnose
