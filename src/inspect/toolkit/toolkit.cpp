#include "inspect/toolkit/toolkit.hpp"

#include "inspect/parsers.hpp"
#include "inspect/toolkit/layouts.hpp"
#include "inspect/toolkit/packages.hpp"

namespace cudasmoke::inspect {
namespace {

/// The definitions that we read lie near the top of headers that are up to 700 kB long.
constexpr std::size_t header_top_bytes = 32768;

Version declared_version(Files& files, const std::string& root) {
  const auto home = root == "/usr" ? "/usr/lib/cuda" : root;
  if (auto version = parse_version_json(files.text(path_in(home, "version.json")))) return version;
  if (auto version = parse_version_txt(files.text(path_in(home, "version.txt")))) return version;
  for (const auto* package : {"cudatoolkit", "cuda-cudart", "cuda-nvcc"}) {
    if (auto version = conda_version(files, root, package)) return version;
  }
  return {};
}

Version header_version(Files& files, const Strings& includes) {
  for (const auto& folder : includes) {
    const auto text = files.text(path_in(folder, "cuda_runtime_api.h"), header_top_bytes);
    if (const auto packed = parse_define(text, "CUDART_VERSION"))
      return Version::from_cuda(*packed);
  }
  return {};
}

/// Of the newest runtime that agrees with the headers. A link that leads nowhere is a leftover.
Version runtime_version(Examiner& examiner, const Strings& folders, const Version& headers) {
  for (const auto& folder : folders) {
    Version newest;
    for (const auto& path : examiner.files().children(folder, "libcudart.so.")) {
      const auto library = examiner.examine(path, Source::search);
      if (!library || library->file.state == FileState::broken_link) continue;
      const auto version = library->file.version ? library->file.version : release_of_runtime(path);
      if (!version.contradicts(headers) && version >= newest) newest = version;
    }
    if (newest) return newest.size() < headers.size() ? headers : newest;
  }
  return headers;
}

}  // namespace

std::string libdevice_in(Files& files, const std::string& folder) {
  auto current = path_in(folder, "libdevice.10.bc");
  if (files.is_file(current)) return current;
  const auto older = files.children(folder, "libdevice.compute_");
  const auto* preferred =
      first_where(older, [](const auto& path) { return path.ends_with("_50.10.bc"); });
  return preferred ? *preferred : older.empty() ? "" : older.front();
}

Toolkit describe_toolkit(Examiner& examiner, const std::string& root) {
  auto& files = examiner.files();
  if (!files.is_folder(root)) return {.root = root, .exists = false};
  Toolkit toolkit{.root = root,
                  .layout = layout_of(files, root),
                  .version = declared_version(files, root),
                  .library_folders = library_folders(files, root),
                  .installer = installer_of(files, root)};
  const auto includes = include_folders(files, root);
  if (!toolkit.version) {
    toolkit.version =
        runtime_version(examiner, toolkit.library_folders, header_version(files, includes));
  }
  for (const auto& folder : includes) {
    for (const auto* header : {"crt/host_config.h", "host_config.h"}) {
      if (toolkit.newest_gcc != 0) break;
      toolkit.newest_gcc = parse_newest_gcc(files.text(path_in(folder, header), header_top_bytes));
    }
  }
  Strings bases{root};
  if (root != "/usr") {
    for (const auto& wheel : wheel_folders(files, root)) bases.push_back(wheel);
  }
  for (const auto& base : bases) {
    const auto nvcc = path_in(base, "bin/nvcc");
    if (toolkit.nvcc.empty() && files.is_program(nvcc)) toolkit.nvcc = nvcc;
    // NVIDIA's place, Debian's, and that of conda's cudatoolkit.
    for (const auto* folder : {"nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice", "lib"}) {
      if (toolkit.libdevice.empty()) toolkit.libdevice = libdevice_in(files, path_in(base, folder));
    }
  }
  toolkit.exists = toolkit.version || !toolkit.nvcc.empty();
  if (!toolkit.exists) toolkit.layout = Layout::none;
  return toolkit;
}

}  // namespace cudasmoke::inspect
