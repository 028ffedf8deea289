#include <array>

#include "diagnose/pages.hpp"

namespace cudasmoke::diagnose {
namespace {

constexpr auto software_table = std::to_array<Page>({
    {"toolkit-mismatch", "nvcc, CUDA_HOME and /usr/local/cuda name different toolkits",
     "Builds take the compiler from PATH, and headers and libraries from CUDA_HOME or "
     "/usr/local/cuda. When these are different releases, or one is left over from an uninstall, "
     "builds fail or produce programs that do not load. A distribution's old /usr/bin/nvcc in "
     "front of a newer toolkit is the common case.\n\n"
     "Set CUDA_HOME to one toolkit and put its bin folder first on PATH. An extension for "
     "PyTorch needs the CUDA major that PyTorch was built with. nvidia-smi showing a newer "
     "version than nvcc is normal."},
    {"libdevice-missing", "libdevice.10.bc cannot be found",
     "nvcc and XLA, the compiler in TensorFlow and JAX, need the toolkit's "
     "nvvm/libdevice/libdevice.10.bc for mathematical functions. Installs with only the runtime "
     "libraries lack it, XLA looks in few places, and CUDA 8 names it "
     "libdevice.compute_50.10.bc.\n\n"
     "Install the toolkit's compiler package. For XLA, set "
     "XLA_FLAGS=--xla_gpu_cuda_data_dir=FOLDER, where FOLDER is the one that holds nvvm."},
    {"compiler-unsupported", "The host compiler is newer than nvcc accepts",
     "Each toolkit accepts GCC up to a major that its crt/host_config.h names, and otherwise "
     "stops with \"unsupported GNU version\". Programs that are already built are not "
     "affected.\n\n"
     "Install an older g++ beside the current one and pass it with `nvcc -ccbin` (CMake: "
     "CUDAHOSTCXX), or use a newer toolkit. -allow-unsupported-compiler often only moves the "
     "failure into the standard library's headers."},
    {"framework-cpu-only", "The framework is a build without CUDA",
     "\"Torch not compiled with CUDA enabled\" or a missing CUDAExecutionProvider means that the "
     "package has no GPU code, whatever the machine has. onnxruntime and onnxruntime-gpu own the "
     "same files, so the one installed last wins.\n\n"
     "Uninstall the package, both for onnxruntime, and install the CUDA build. JAX also claims "
     "that no CUDA jaxlib is installed when CUDA merely failed to start: read the lines above "
     "that."},
    {"framework-mismatch", "The framework or a companion was built for another CUDA",
     "torchvision, bitsandbytes, flash-attn and other compiled extensions fit one CUDA major, "
     "and most fit one release of the framework. Otherwise they fail at import with an undefined "
     "symbol, a missing operator or a complaint about CUDA versions.\n\n"
     "Install the framework and its companions in one command from one index, and build "
     "extensions again after each upgrade."},
    {"wheels-overlap", "Wheels for two CUDA majors own the same files",
     "nvidia-cudnn-cu12 and nvidia-cudnn-cu13 both install into nvidia/cudnn/lib, and NCCL's "
     "wheels do likewise. The last one installed overwrites the other while pip lists both.\n\n"
     "Uninstall the one you do not need. That deletes the shared files, so then install the "
     "survivor again with `pip install --force-reinstall --no-deps`."},
    {"environment-differs", "The program does not have the login shell's environment",
     "It works in a terminal, and fails under screen, tmux, Jupyter, cron, systemd or sudo. "
     "Those start without your shell's LD_LIBRARY_PATH, or keep the one from when they started. "
     "Setting the variable inside Python is too late for the loader.\n\n"
     "Set it where that program starts: a setenv line in .screenrc, the kernel's kernel.json, "
     "Environment= in the unit. A folder in /etc/ld.so.conf.d serves them all."},
    {"import-shadowed", "Python imports the framework's source tree, not the installed package",
     "Python puts the working directory first on its path. Inside a checkout of TensorFlow or "
     "PyTorch it imports the sources, which lack the compiled parts. A file of your own named "
     "like the package has the same effect.\n\n"
     "Change to another folder, or rename the file, and start Python again."},
});

}  // namespace

std::span<const Page> software_pages() { return software_table; }

}  // namespace cudasmoke::diagnose
