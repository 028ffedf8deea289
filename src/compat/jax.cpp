#include <fmt/format.h>

#include <array>

#include "compat/projects.hpp"

namespace cudasmoke::compat {
namespace {

struct JaxRow {
  std::string_view first;
  std::string_view last;
  std::string_view pythons;
  std::string_view bazel;   ///< of the last whose tag was read
  std::string_view builds;  ///< each "CUDA/cuDNN"; that cuDNN is also the oldest that it accepts
  std::string_view least_cuda_12;
};

// .bazelrc, .bazelversion and setup.py at each tag, to 0.11.0; after that the wheels' METADATA,
// which gives only the major of the CUDA that they were built with.
constexpr auto jax_rows = std::to_array<JaxRow>({
    {"0.4.8", "0.4.10", "3.8-3.11", "5.1.1", "12.0/8.8 11.8/8.6", "12.0"},
    {"0.4.11", "0.4.12", "3.8-3.11", "6.1.2", "12.0/8.8 11.8/8.6", "12.0"},
    {"0.4.13", "0.4.13", "3.8-3.11", "6.1.2", "12.0/8.9 11.8/8.6", "12.0"},
    {"0.4.14", "0.4.16", "3.9-3.11", "6.1.2", "12.0/8.9 11.8/8.6", "12.0"},
    {"0.4.17", "0.4.24", "3.9-3.12", "6.1.2", "12.2/8.9 11.8/8.6", "12.2"},
    {"0.4.25", "0.4.25", "3.9-3.12", "6.1.2", "12.3/8.9 11.8/8.6", "12.3"},
    {"0.4.26", "0.4.28", "3.9-3.12", "6.5.0", "12.3/8.9", "12.1"},
    {"0.4.29", "0.4.30", "3.9-3.12", "6.5.0", "12.3/9.0", "12.1"},
    {"0.4.31", "0.4.33", "3.10-3.12", "6.5.0", "12.3/9.1", "12.1"},
    {"0.4.34", "0.4.38", "3.10-3.13", "6.5.0", "12.3/9.1", "12.1"},
    {"0.5.0", "0.5.3", "3.10-3.13", "7.4.1", "12.3/9.1", "12.1"},
    {"0.6.0", "0.6.2", "3.10-3.13", "7.4.1", "12.8/9.8", "12.1"},
    {"0.7.0", "0.7.0", "3.11-3.13", "7.4.1", "12.8/9.8", "12.1"},
    {"0.7.1", "0.7.1", "3.11-3.14", "7.4.1", "12.9/9.8", "12.1"},
    {"0.7.2", "0.7.2", "3.11-3.14", "7.4.1", "13.0/9.12 12.9/9.8", "12.1"},
    {"0.8.0", "0.8.3", "3.11-3.14", "7.7.0", "13.0/9.12 12.9/9.8", "12.1"},
    {"0.9.0", "0.9.2", "3.11-3.14", "7.7.0", "13.0/9.12 12.9/9.8", "12.1"},
    {"0.10.0", "0.10.2", "3.11-3.14", "7.7.0", "13.0/9.12 12.9/9.8", "12.1"},
    {"0.11.0", "0.11.1", "3.12-3.14", "7.7.0", "13.0/9.12 12.9/9.8", "12.1"},
    {"0.11.2", "0.11.2", "3.12-3.15", "", "13/9.12 12/9.10", "12.1"},
    {"0.12.0", "0.12.1", "3.12-3.15", "", "13/9.12 12/9.10", "12.1"},
});

/// The code goes down to 5.0, but JAX supports nothing below 5.2.
Strings jax_gpus(const Version& release, const Version& cuda) {
  if (cuda.major() >= 13) return split("7.5 8.0 9.0 10.0 12.0+PTX", " ");
  if (release >= Version{0, 6}) return split("5.2 6.0 7.0 8.0 9.0 10.0 12.0+PTX", " ");
  return split(release > Version{0, 4, 12} ? "5.2 6.0 7.0 8.0 9.0+PTX" : "5.2 6.0 7.0 8.0+PTX",
               " ");
}

Wheel jax_wheel(const JaxRow& row, const std::string& build, Supply supply) {
  const auto release = Version::parse(row.last);
  const auto cuda = Version::parse(build);
  const auto cudnn = Version::parse(after(build, "/"));
  const bool local = supply == Supply::system;
  // Before 0.4.30 the CUDA builds of jaxlib were not on PyPI.
  const bool own_index = Version::parse(row.first) < Version{0, 4, 30};
  const auto* const suffix = !local                    ? (own_index ? "_pip" : "")
                             : release < Version{0, 6} ? "_local"
                                                       : "-local";
  const auto name = fmt::format("jax[cuda{}{}]", cuda.major(), suffix);
  Wheel wheel{.name = name,
              .supply = supply,
              .cuda = cuda,
              .cudnn = cudnn,
              .system_cuda = {cuda.major() == 12 ? Version::parse(row.least_cuda_12) : cuda},
              .system_cudnn = {cudnn},
              .gpus = jax_gpus(release, cuda),
              .package = name};
  // These set no upper bound themselves, and cannot load cuDNN 9.
  if (!local && release <= Version{0, 4, 25}) {
    wheel.pip_words.push_back(fmt::format("nvidia-cudnn-cu{}<9", cuda.major()));
  }
  if (own_index) {
    wheel.pip_words.insert(
        wheel.pip_words.end(),
        {"-f", "https://storage.googleapis.com/jax-releases/jax_cuda_releases.html"});
  }
  return wheel;
}

}  // namespace

Project jax() {
  Project project{.name = "jax",
                  .aliases = {"jaxlib", "jax-cuda12-plugin", "jax-cuda13-plugin"},
                  .patches_differ = true,
                  .sources = {"https://github.com/jax-ml/jax (docs/installation.md, setup.py, "
                              ".bazelrc and .bazelversion of each release)",
                              "the wheels' names and METADATA"}};
  for (const auto& row : jax_rows) {
    const auto last = Version::parse(row.last);
    Release release{.first = Version::parse(row.first),
                    .last = last,
                    .pythons = pythons_in(row.pythons),
                    .bazel = std::string(row.bazel),
                    .glibc = last >= Version{0, 7, 1} ? Version{2, 27} : Version{}};
    for (const auto supply : {Supply::floating, Supply::system}) {
      for (const auto& build : split(row.builds, " ")) {
        release.wheels.push_back(jax_wheel(row, build, supply));
      }
    }
    project.releases.push_back(std::move(release));
  }
  return project;
}

}  // namespace cudasmoke::compat
