#include <array>

#include "compat/projects.hpp"

namespace cudasmoke::compat {
namespace {

struct OnnxRow {
  std::string_view first;
  std::string_view last;
  std::string_view pythons;
  std::string_view cuda;
  std::string_view cudnn;
  std::string_view gpus;
  std::string_view feed_cudnn;  ///< of the CUDA 12 build on Microsoft's own feed, if there is one
};

constexpr std::string_view onnx_to_hopper = "6.0 7.0 7.5 8.0 8.6 9.0+PTX";
constexpr std::string_view onnx_with_ptx = "7.5 8.0 8.6 8.9 9.0a 10.0a 12.0+PTX";
constexpr std::string_view onnx_without_ptx = "7.5 8.0 8.6 8.9 9.0a 12.0a";

// GPUs: the packaging pipelines as pull requests 26002, 26516 and 31992 leave them, and the code in
// the wheel of 1.32.
constexpr auto onnx_rows = std::to_array<OnnxRow>({
    {"1.11.0", "1.11.1", "3.7-3.9", "11.4", "8.2", "", ""},
    {"1.12.0", "1.12.1", "3.7-3.10", "11.4", "8.2", "", ""},
    {"1.13.1", "1.13.1", "3.7-3.10", "11.6", "8.2", "", ""},
    {"1.14.0", "1.14.1", "3.7-3.10", "11.6", "8.2", "", ""},
    {"1.15.0", "1.15.1", "3.8-3.11", "11.8", "8.2", "", ""},
    {"1.16.0", "1.16.3", "3.8-3.11", "11.8", "8.2", "", ""},
    {"1.17.0", "1.17.1", "3.8-3.12", "11.8", "8.2", "", "8.9"},
    {"1.18.0", "1.18.0", "3.8-3.12", "11.8", "8", "", "8"},
    {"1.18.1", "1.18.1", "3.8-3.12", "11.8", "8", "", "9"},
    {"1.19.0", "1.19.2", "3.8-3.12", "12", "9", "", ""},
    {"1.20.0", "1.20.2", "3.10-3.13", "12", "9", "", ""},
    {"1.21.0", "1.21.1", "3.10-3.13", "12", "9", "", ""},
    {"1.22.0", "1.22.0", "3.10-3.13", "12", "9", onnx_to_hopper, ""},
    {"1.23.0", "1.23.2", "3.10-3.13", "12", "9", "6.0 7.0 7.5 8.0 8.6 9.0a", ""},
    {"1.24.1", "1.24.4", "3.11-3.14", "12", "9", onnx_to_hopper, ""},
    {"1.25.0", "1.25.1", "3.11-3.14", "12", "9", onnx_to_hopper, ""},
    {"1.26.0", "1.26.0", "3.11-3.14", "12", "9", onnx_to_hopper, ""},
    {"1.27.0", "1.27.0", "3.11-3.14", "13", "9", onnx_with_ptx, ""},
    {"1.28.0", "1.28.0", "3.11-3.14", "13", "9", onnx_with_ptx, ""},
    {"1.29.0", "1.29.0", "3.11-3.14", "13", "9", "", ""},
    {"1.30.0", "1.30.0", "3.11-3.14", "13", "9", onnx_without_ptx, ""},
    {"1.31.0", "1.31.1", "3.11-3.14", "13", "9", onnx_without_ptx, ""},
    {"1.32.0", "1.32.0", "3.11-3.14", "13", "9", onnx_without_ptx, ""},
});

Wheel onnx_wheel(const OnnxRow& row, std::string_view cuda, std::string_view cudnn) {
  return {.name = "onnxruntime-gpu",
          .cuda = Version::parse(cuda),
          .cudnn = Version::parse(cudnn),
          .system_cuda = {Version::parse(cuda).first(1)},
          .system_cudnn = {Version::parse(cudnn)},
          .gpus = split(row.gpus, " "),
          .package = "onnxruntime-gpu"};
}

std::vector<Wheel> onnx_wheels(const OnnxRow& row, const Version& minor) {
  std::vector<Wheel> wheels{onnx_wheel(row, row.cuda, row.cudnn)};
  if (!row.feed_cudnn.empty()) {
    auto& wheel = wheels.emplace_back(onnx_wheel(row, "12", row.feed_cudnn));
    wheel.name += " for CUDA 12";
    wheel.pip_words = {"--extra-index-url",
                       "https://aiinfra.pkgs.visualstudio.com/PublicPackages/_packaging/"
                       "onnxruntime-cuda-12/pypi/simple/"};
  }
  // The extras of 1.27 ask for wheels that NVIDIA does not publish.
  if (minor >= Version{1, 21} && minor != Version{1, 27}) {
    auto wheel = wheels.front();
    wheel.name = wheel.package = "onnxruntime-gpu[cuda,cudnn]";
    wheel.supply = Supply::floating;
    wheel.note = "call onnxruntime.preload_dlls() before making a session";
    wheels.insert(wheels.begin(), wheel);
  }
  return wheels;
}

}  // namespace

Project onnxruntime() {
  Project project{
      .name = "onnxruntime",
      .aliases = {"onnxruntime-gpu", "ort", "onnx-runtime"},
      .sources = {"https://onnxruntime.ai/docs/execution-providers/CUDA-ExecutionProvider.html",
                  "https://github.com/microsoft/onnxruntime (the packaging pipelines)",
                  "the wheels' names and METADATA"}};
  for (const auto& row : onnx_rows) {
    const auto last = Version::parse(row.last);
    const bool older_glibc = last >= Version{1, 18, 1} && last < Version{1, 29};
    project.releases.push_back(
        {.first = Version::parse(row.first),
         .last = last,
         .pythons = pythons_in(row.pythons),
         .glibc = last < Version{1, 17} ? Version{} : Version{2, older_glibc ? 27 : 28},
         .wheels = onnx_wheels(row, last.first(2))});
  }
  return project;
}

}  // namespace cudasmoke::compat
