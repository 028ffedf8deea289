#include <array>

#include "compat/projects.hpp"

namespace cudasmoke::compat {
namespace {

struct TensorflowRow {
  std::string_view last;  ///< the last patch release
  std::string_view cuda;
  std::string_view cudnn;
  std::string_view least_cudnn;  ///< where the wheel refuses the oldest that `cudnn` suggests
  std::string_view compiler;
  std::string_view bazel;
  std::string_view pythons;
  std::string_view gpus;
};

constexpr std::string_view tf_to_volta = "3.5+PTX 3.7+PTX 5.2+PTX 6.0+PTX 6.1+PTX 7.0+PTX";
constexpr std::string_view tf_to_ampere = "3.5 5.0 6.0 7.0 7.5 8.0+PTX";
constexpr std::string_view tf_to_hopper = "6.0 7.0 8.0 8.9 9.0+PTX";

// The table of tested builds ends at 2.21; 2.22 is from its wheel. `least_cudnn` is what a wheel
// says that it "was compiled with" when it refuses an older one (TensorFlow's issue 35376).
constexpr auto tensorflow_rows = std::to_array<TensorflowRow>({
    {"1.0.1", "8.0", "5.1", "", "GCC 4.8", "0.4.2", "2.7 3.3-3.6", ""},
    {"1.1.0", "8.0", "5.1", "", "GCC 4.8", "0.4.2", "2.7 3.3-3.6", ""},
    {"1.2.1", "8.0", "5.1", "", "GCC 4.8", "0.4.5", "2.7 3.3-3.6", ""},
    {"1.3.0", "8.0", "6", "", "GCC 4.8", "0.4.5", "2.7 3.3-3.6", ""},
    {"1.4.1", "8.0", "6", "", "GCC 4.8", "0.5.4", "2.7 3.3-3.6", ""},
    {"1.5.1", "9.0", "7", "7.0", "GCC 4.8", "0.8.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.6.0", "9.0", "7", "7.0", "GCC 4.8", "0.9.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.7.1", "9.0", "7", "7.0", "GCC 4.8", "0.9.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.8.0", "9.0", "7", "", "GCC 4.8", "0.10.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.9.0", "9.0", "7", "7.1", "GCC 4.8", "0.11.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.10.1", "9.0", "7", "7.1", "GCC 4.8", "0.15.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.11.0", "9.0", "7", "7.2", "GCC 4.8", "0.15.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.12.3", "9.0", "7", "7.1", "GCC 4.8", "0.15.0", "2.7 3.3-3.6", tf_to_volta},
    {"1.13.2", "10.0", "7.4", "", "GCC 4.8", "0.19.2", "2.7 3.3-3.7", tf_to_volta},
    {"1.14.0", "10.0", "7.4", "", "GCC 4.8", "0.24.1", "2.7 3.3-3.7", tf_to_volta},
    {"1.15.5", "10.0", "7.4", "7.6", "GCC 7.3.1", "0.26.1", "2.7 3.5-3.7", tf_to_volta},
    {"2.0.4", "10.0", "7.4", "7.6", "GCC 7.3.1", "0.26.1", "2.7 3.5-3.7", tf_to_volta},
    {"2.1.4", "10.1", "7.6", "", "GCC 7.3.1", "0.27.1", "2.7 3.5-3.7", tf_to_volta},
    {"2.2.3", "10.1", "7.6", "", "GCC 7.3.1", "2.0.0", "3.5-3.8", tf_to_volta},
    {"2.3.4", "10.1", "7.6", "", "GCC 7.3.1", "3.1.0", "3.5-3.8", "3.5 3.7 5.2 6.0 6.1 7.0+PTX"},
    {"2.4.4", "11.0", "8.0", "", "GCC 7.3.1", "3.1.0", "3.6-3.8", tf_to_ampere},
    {"2.5.3", "11.2", "8.1", "", "GCC 7.3.1", "3.7.2", "3.6-3.9", tf_to_ampere},
    {"2.6.5", "11.2", "8.1", "", "GCC 7.3.1", "3.7.2", "3.6-3.9", tf_to_ampere},
    {"2.7.4", "11.2", "8.1", "", "GCC 7.3.1", "3.7.2", "3.7-3.9", tf_to_ampere},
    {"2.8.4", "11.2", "8.1", "", "GCC 7.3.1", "4.2.1", "3.7-3.10", tf_to_ampere},
    {"2.9.3", "11.2", "8.1", "", "GCC 9.3.1", "5.0.0", "3.7-3.10", tf_to_ampere},
    {"2.10.1", "11.2", "8.1", "", "GCC 9.3.1", "5.1.1", "3.7-3.10", tf_to_ampere},
    {"2.11.1", "11.2", "8.1", "", "GCC 9.3.1", "5.3.0", "3.7-3.10", tf_to_ampere},
    {"2.12.1", "11.8", "8.6", "", "GCC 9.3.1", "5.3.0", "3.8-3.11", tf_to_ampere},
    {"2.13.1", "11.8", "8.6", "", "Clang 16.0.0", "5.3.0", "3.8-3.11", tf_to_ampere},
    {"2.14.1", "11.8", "8.7", "", "Clang 16.0.0", "6.1.0", "3.9-3.11", tf_to_ampere},
    {"2.15.1", "12.2", "8.9", "", "Clang 16.0.0", "6.1.0", "3.9-3.11", ""},
    {"2.16.2", "12.3", "8.9", "", "Clang 17.0.6", "6.5.0", "3.9-3.12", ""},
    {"2.17.1", "12.3", "8.9", "", "Clang 17.0.6", "6.5.0", "3.9-3.12", tf_to_hopper},
    {"2.18.1", "12.5", "9.3", "", "Clang 17.0.6", "6.5.0", "3.9-3.12", tf_to_hopper},
    {"2.19.1", "12.5", "9.3", "", "Clang 18.1.8", "6.5.0", "3.9-3.12", tf_to_hopper},
    {"2.20.0", "12.5", "9.3", "", "Clang 18.1.8", "7.4.1", "3.9-3.13", tf_to_hopper},
    {"2.21.0", "12.5", "9.3", "", "Clang 18.1.8", "7.4.1", "3.10-3.13", tf_to_hopper},
    {"2.22.0", "12.5", "9.10", "", "Clang 18.1.8", "", "3.10-3.14", tf_to_hopper},
});

std::vector<Wheel> tensorflow_wheels(const TensorflowRow& row, const Version& minor) {
  const auto cuda = Version::parse(row.cuda);
  const auto least_cudnn = Version::parse(row.least_cudnn.empty() ? row.cudnn : row.least_cudnn);
  const auto* const package = minor < Version{2, 1} ? "tensorflow-gpu" : "tensorflow";
  const Wheel plain{.name = package,
                    .cuda = cuda,
                    .cudnn = Version::parse(row.cudnn),
                    // Up to CUDA 11.0 each minor release changed some library's name.
                    .system_cuda = {cuda, cuda <= Version{11, 0}},
                    .system_cudnn = {least_cudnn, minor < Version{1, 8}},
                    .gpus = split(row.gpus, " "),
                    .package = package};
  // 2.14 has the extra too, but it asks for a TensorRT that pip cannot install.
  if (minor < Version{2, 15}) return {plain};
  auto with_cuda = plain;
  with_cuda.name = with_cuda.package = "tensorflow[and-cuda]";
  with_cuda.supply = minor < Version{2, 19} ? Supply::pinned : Supply::floating;
  return {with_cuda, plain};
}

}  // namespace

Project tensorflow() {
  Project project{.name = "tensorflow",
                  .aliases = {"tf", "tensorflow-gpu", "tf-gpu", "tensorflow[and-cuda]"},
                  .pip_chooses_patch = true,
                  .sources = {"https://www.tensorflow.org/install/source#gpu",
                              "the wheels' names, METADATA and build_info.py"}};
  for (const auto& row : tensorflow_rows) {
    const auto last = Version::parse(row.last);
    // These two went from release candidates straight to their first patch.
    const bool skips_zero = last.first(2) == Version{1, 13} || last.first(2) == Version{2, 16};
    project.releases.push_back({.first = {last.major(), last.minor(), skips_zero ? 1 : 0},
                                .last = last,
                                .pythons = pythons_in(row.pythons),
                                .compiler = std::string(row.compiler),
                                .bazel = std::string(row.bazel),
                                .glibc = last >= Version{2, 21} ? Version{2, 27} : Version{},
                                .wheels = tensorflow_wheels(row, last.first(2))});
  }
  return project;
}

}  // namespace cudasmoke::compat
