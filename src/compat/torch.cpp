#include <fmt/format.h>

#include <array>

#include "compat/projects.hpp"

namespace cudasmoke::compat {
namespace {

struct TorchRow {
  std::string_view last;  ///< the last patch release
  std::string_view pythons;
  /// Each "CUDA/cuDNN". A star marks the build on PyPI; the others are on PyTorch's own index.
  std::string_view builds;
};

// The builds of 2.15 and 2.16 other than PyPI's are not known.
constexpr auto torch_rows = std::to_array<TorchRow>({
    {"1.7.1", "3.6-3.9", "11.0/8.0 10.2/7.6* 10.1/7.6 9.2/7.6"},
    {"1.8.1", "3.6-3.9", "11.1/8.0 10.2/7.6* 10.1/7.6"},
    {"1.9.1", "3.6-3.9", "11.1/8.0 10.2/7.6*"},
    {"1.10.2", "3.6-3.9", "11.3/8.2 11.1/8.0 10.2/7.6*"},
    {"1.11.0", "3.7-3.10", "11.3/8.2 11.5/8.3 10.2/7.6*"},
    {"1.12.1", "3.7-3.10", "11.3/8.3.2 11.6/8.3.2 10.2/7.6*"},
    {"1.13.1", "3.7-3.11", "11.7/8.5.0* 11.6/8.3.2"},
    {"2.0.1", "3.8-3.11", "11.7/8.5.0* 11.8/8.7.0"},
    {"2.1.2", "3.8-3.11", "12.1/8.9.2* 11.8/8.7.0"},
    {"2.2.2", "3.8-3.12", "12.1/8.9.2* 11.8/8.7.0"},
    {"2.3.1", "3.8-3.12", "12.1/8.9.2* 11.8/8.7.0"},
    {"2.4.1", "3.8-3.12", "12.1/9.1.0* 12.4/9.1.0 11.8/9.1.0"},
    {"2.5.1", "3.9-3.13", "12.4/9.1.0* 12.1/9.1.0 11.8/9.1.0"},
    {"2.6.0", "3.9-3.13", "12.4/9.1.0* 12.6/9.5.1 11.8/9.1.0"},
    {"2.7.1", "3.9-3.13", "12.6/9.5.1* 12.8/9.7.1 11.8/9.1.0"},
    {"2.8.0", "3.9-3.13", "12.8/9.10.2* 12.9/9.10.2 12.6/9.10.2"},
    {"2.9.1", "3.10-3.14", "12.8/9.10.2* 13.0/9.13.0 12.6/9.10.2"},
    {"2.10.0", "3.10-3.14", "12.8/9.10.2* 13.0/9.15.1 12.6/9.10.2"},
    {"2.11.0", "3.10-3.14", "13.0/9.19.0* 12.8/9.17.1 12.6/9.10.2"},
    {"2.12.1", "3.10-3.14", "13.0/9.20.0* 13.2/9.20.0 12.6/9.10.2"},
    {"2.13.0", "3.10-3.14", "13.0/9.20.0* 13.2/9.20.0 12.6/9.10.2"},
    {"2.14.1", "3.10-3.14", "13.0/9.24.0* 13.2/9.24.0 12.6/9.10.2"},
    {"2.15.0", "3.11-3.15", "13.2/9.26.0*"},
    {"2.16.0", "3.11-3.15", "13.2/9.28.1*"},
});

struct TorchGpusRow {
  std::string_view cuda;     ///< for the builds from this CUDA on
  std::string_view release;  ///< and from this release on
  std::string_view gpus;
};

// TORCH_CUDA_ARCH_LIST in build_cuda.sh of each release branch. The last row that applies holds.
constexpr auto torch_gpus_rows = std::to_array<TorchGpusRow>({
    {"9.2", "1.7", "3.7 5.0 6.0 7.0"},
    {"11.0", "1.7", "3.7 5.0 6.0 7.0 7.5 8.0"},
    {"11.1", "1.8", "3.7 5.0 6.0 7.0 7.5 8.0 8.6"},
    {"11.8", "2.0", "3.7 5.0 6.0 7.0 7.5 8.0 8.6 9.0"},
    {"12.1", "2.1", "5.0 6.0 7.0 7.5 8.0 8.6 9.0"},
    {"12.8", "2.7", "7.5 8.0 8.6 9.0 10.0 12.0"},
    {"12.8", "2.8", "7.0 7.5 8.0 8.6 9.0 10.0 12.0"},
    {"12.8", "2.11", "7.5 8.0 8.6 9.0 10.0 12.0"},
    {"13.0", "2.9", "7.5 8.0 8.6 9.0 10.0 12.0+PTX"},
});

Wheel torch_wheel(const Version& release, const std::string& build) {
  const auto cuda = Version::parse(build);
  Wheel wheel{.name = fmt::format("cu{}{}", cuda.major(), cuda.minor()),
              .supply = Supply::pinned,
              .cuda = cuda,
              .cudnn = Version::parse(after(build, "/")),
              .package = "torch"};
  for (const auto& row : torch_gpus_rows) {
    if (cuda >= Version::parse(row.cuda) && release >= Version::parse(row.release)) {
      wheel.gpus = split(row.gpus, " ");
    }
  }
  if (!build.ends_with('*')) {
    wheel.local = "+" + wheel.name;
    // The folders of the old builds lack some of what they depend on.
    wheel.pip_words = {release.major() < 2 ? "--extra-index-url" : "--index-url",
                       "https://download.pytorch.org/whl/" + wheel.name};
  }
  return wheel;
}

}  // namespace

Project torch() {
  Project project{.name = "torch",
                  .aliases = {"pytorch"},
                  .sources = {"https://github.com/pytorch/pytorch/blob/main/RELEASE.md",
                              "https://github.com/pytorch/builder (manywheel/build_cuda.sh)",
                              "the wheels' names and METADATA"}};
  for (const auto& row : torch_rows) {
    const auto last = Version::parse(row.last);
    Release release{.first = {last.major(), last.minor(), 0},
                    .last = last,
                    .pythons = pythons_in(row.pythons),
                    .glibc = last >= Version{2, 7} ? Version{2, 28} : Version{}};
    for (const auto& build : split(row.builds, " ")) {
      release.wheels.push_back(torch_wheel(last, build));
    }
    project.releases.push_back(std::move(release));
  }
  return project;
}

}  // namespace cudasmoke::compat
