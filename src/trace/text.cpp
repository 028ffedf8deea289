#include "report/findings.hpp"
#include "report/phrases.hpp"
#include "trace/trace.hpp"

namespace cudasmoke::trace {
namespace {

using report::duration_text;

constexpr std::size_t kernels_shown = 5;
constexpr std::size_t name_width = 72;

std::string heading(const Record& record, const std::string& uuid) {
  const auto* gpu = record.gpu(uuid);
  if (gpu == nullptr) return "A GPU that CUPTI did not name";
  return fmt::format("{}  {}", gpu->index < 0 ? uuid : report::gpu_label(record, uuid), gpu->name);
}

void put_device(report::Page& page, const Record& record, const KernelTotal& total) {
  page.put(heading(record, total.device), report::Tone::strong)
      .line("  {}, {} on the GPU", counted(total.count, "kernel"),
            duration_text(total.duration_ns));
  std::size_t shown = 0;
  for (const auto& kernel : record.trace->top_kernels) {
    if (kernel.device != total.device || (!page.verbose() && shown++ >= kernels_shown)) continue;
    auto name = kernel.name.substr(kernel.name.starts_with("void ") ? 5 : 0);
    if (!page.verbose() && name.size() > name_width) name = name.substr(0, name_width - 3) + "...";
    page.line("  {:>9} {:>9} x  {}", duration_text(kernel.duration_ns), kernel.count, name);
  }
}

void put_libraries(report::Page& page, const Trace& trace) {
  std::map<std::string, Strings> by_folder;
  for (const auto& library : trace.libraries) {
    by_folder[folder_of(library.path)].push_back(name_of(library.path));
  }
  if (by_folder.empty()) return page.line("No CUDA library was seen in memory");
  page.put("CUDA libraries", report::Tone::strong).end_line();
  for (const auto& [folder, names] : by_folder) {
    page.line("  {}", folder);
    page.paragraph("    ", join(names, " "));
  }
}

}  // namespace

std::string text(const Record& record, const report::Style& style) {
  const auto& trace = *record.trace;
  report::Page page(style);
  std::uint64_t count = 0;
  for (const auto& total : trace.devices) {
    put_device(page, record, total);
    count += total.count;
  }
  for (const auto& gpu : record.facts.gpus.or_empty()) {
    if (!contains(record.devices(), gpu.uuid))
      page.line("{}  no kernel", heading(record, gpu.uuid));
  }
  put_libraries(page, trace);
  for (const auto& finding : record.findings) report::put_finding(page, record, finding);
  if (!record.findings.empty()) page.gap();
  report::put_verdict(page, record,
                      count == 0
                          ? "no kernel of " + trace.program + " was seen on a GPU"
                          : fmt::format("{} ran {} on {}", trace.program, counted(count, "kernel"),
                                        counted(trace.devices.size(), "GPU")));
  return page.text();
}

}  // namespace cudasmoke::trace
