#include "compat/projects.hpp"

#include <fmt/format.h>

namespace cudasmoke::compat {

const std::vector<Project>& projects() {
  static const std::vector<Project> all{tensorflow(), torch(), jax(), onnxruntime()};
  return all;
}

Result<const Project*> find_project(std::string_view name) {
  const auto wanted = replace_all(lower(name), "_", "-");
  Strings known;
  for (const auto& project : projects()) {
    if (project.name == wanted || contains(project.aliases, wanted)) return &project;
    known.push_back(project.name);
  }
  return Problem{fmt::format("compat has no table for {}; it knows {}", name, listed(known))};
}

const Release* find_release(const Project& project, const Version& version) {
  if (version > project.releases.back().last) return nullptr;
  const Release* of_minor = nullptr;
  for (const auto& release : project.releases) {
    if (version.size() >= 3 && release.first <= version && version.first(3) <= release.last) {
      return &release;
    }
    if (!release.last.first(2).contradicts(version)) of_minor = &release;
  }
  return version.size() >= 3 && project.patches_differ ? nullptr : of_minor;
}

std::string label_of(const Project& project, const Release& release) {
  const auto same_minor = [&](const Release& other) {
    return other.last.first(2) == release.last.first(2);
  };
  if (std::ranges::count_if(project.releases, same_minor) == 1) return release.last.first(2).text();
  if (release.first == release.last) return release.last.text();
  return release.first.text() + " to " + release.last.text();
}

Strings pythons_in(std::string_view ranges) {
  Strings pythons;
  for (const auto& range : split(ranges, " ")) {
    const auto first = Version::parse(range);
    const auto last = std::max(first, Version::parse(after(range, "-")));
    for (int minor = first.minor(); minor <= last.minor(); ++minor) {
      pythons.push_back(Version{first.major(), minor}.text());
    }
  }
  return pythons;
}

std::string pythons_text(const Strings& pythons) {
  const bool has_two = pythons.front() == "2.7";
  return fmt::format("{}{} to {}", has_two ? "2.7, " : "", pythons[has_two ? 1 : 0],
                     pythons.back());
}

}  // namespace cudasmoke::compat
