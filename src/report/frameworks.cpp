#include "report/frameworks.hpp"

#include "report/phrases.hpp"

namespace cudasmoke::report {
namespace {

std::string architectures_of(const Framework& framework) {
  auto codes = framework.gpu_code;
  std::ranges::sort(codes, {},
                    [](const GpuCode& code) { return std::pair(code.ptx, code.capability); });
  Strings names;
  for (const auto& code : codes) {
    add_once(names, fmt::format("{}{}{}{}", code.ptx ? "compute_" : "sm_", code.capability.major(),
                                code.capability.minor(), code.exact ? "a" : ""));
  }
  return join(names, " ");
}

}  // namespace

std::string environment_text(const Python& python) {
  return fmt::format("Python {}, {}, {}", python.version.text(),
                     trim(python.kind + " " + python.prefix),
                     counted(python.package_count, "package"));
}

void put_frameworks(Page& page, const Record& record) {
  if (!record.facts.python) return;
  const auto& python = *record.facts.python;
  page.line("Checking {}: {}", python.interpreter, environment_text(python));
  if (python.frameworks.empty()) {
    const auto* runtime = record.facts.libraries.or_empty().with_stem("libcudart");
    const bool own = runtime != nullptr && runtime->chosen && !runtime->chosen->environment.empty();
    page.line("  It has no framework that cudasmoke knows, so this checks {} libraries",
              own ? "its own" : "the system's");
  }
  for (const auto& framework : python.frameworks) {
    if (!framework.selected) continue;
    page.line("  {:<24} {}", title_of(framework),
              framework.folder.empty() ? "has lost its files" : "built for " + build_of(framework));
    if (!page.verbose()) continue;
    page.line("    in {}", framework.folder);
    if (!framework.gpu_code.empty()) page.line("    code for {}", architectures_of(framework));
  }
}

}  // namespace cudasmoke::report
