#pragma once

#include <string>

#include "diagnose/inquiry.hpp"

// The commands that change a Python target's packages, with the installer that it was made with.
namespace cudasmoke::diagnose {

/// "INTERPRETER -m pip install ..." or "uv pip install --python INTERPRETER ...".
std::string pip_install(const Inquiry& inquiry, const Strings& arguments);
std::string pip_uninstall(const Inquiry& inquiry, const Strings& packages);
/// Writes the package's files again, in the release that is installed.
std::string pip_reinstall(const Inquiry& inquiry, const PythonPackage& package);
std::string conda_install_line(const std::string& prefix, const Strings& arguments);

bool is_from_conda(const Inquiry& inquiry, const std::string& package);
/// What the inquiry's framework asks of NVIDIA's wheels.
Strings nvidia_requirements(const Inquiry& inquiry);
/// An installed wheel for another CUDA major whose files those wheels would overwrite.
const PythonPackage* rival_wheel(const Inquiry& inquiry);

/// Replaces the inquiry's framework, which is a build without CUDA, with a build that has it.
Strings install_cuda_build(const Inquiry& inquiry);
/// " `cudasmoke compat torch` gives ...", or nothing for a framework that it has no table of.
std::string compat_pointer(const Framework& framework);

}  // namespace cudasmoke::diagnose
