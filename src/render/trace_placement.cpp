// Where a traced job's work ran: its kernels by library, its copies and its waits.
#include "render/phrases.hpp"
#include "render/sections.hpp"

namespace cudasmoke::render {
namespace {

struct PlacementRow {
  std::uint64_t duration_ns;
  std::uint64_t count;
  std::string what;
};

std::vector<PlacementRow> library_rows(const GpuUse& use) {
  double all = 0;
  for (const auto& total : use.by_library) all += static_cast<double>(total.duration_ns);
  return map_each(use.by_library, [&](const LibraryTotal& it) {
    return PlacementRow{
        it.duration_ns, it.count,
        fmt::format("{}, {:.0f}%", it.library.empty() ? "the program's own" : it.library,
                    100 * static_cast<double>(it.duration_ns) / std::max(all, 1.0))};
  });
}

std::vector<PlacementRow> copy_rows(const GpuUse& use) {
  return map_each(use.copies, [](const CopyTotal& it) {
    const auto bytes = static_cast<double>(it.bytes);
    const char* const memory = it.pageable ? ", pageable" : ", pinned";
    return PlacementRow{
        it.duration_ns, it.count,
        fmt::format("{}{}: {}, {} each", replace_all(it.direction, "-", " "),
                    mentions(it.direction, "host") ? memory : "", quantity(bytes, "B"),
                    quantity(bytes / std::max(static_cast<double>(it.count), 1.0), "B"))};
  });
}

Html placement_rows(const char* title, const std::vector<PlacementRow>& rows) {
  if (rows.empty()) return {};
  auto html = markup("<tr><th>{}</th><th>Count</th><th>Time</th></tr>", title);
  for (const auto& row : rows) {
    html += markup("<tr><td>{}</td><td>{}</td><td>{}</td></tr>", row.what, row.count,
                   duration_text(row.duration_ns));
  }
  return html;
}

}  // namespace

void put_placement(TerminalText& out, const GpuUse& use) {
  for (const auto& [title, rows] :
       {std::pair("Kernels by library", library_rows(use)), std::pair("Copies", copy_rows(use))}) {
    if (!rows.empty()) out.line("  {}", title);
    for (const auto& row : rows)
      out.line("  {:>9} {:>9} x  {}", duration_text(row.duration_ns), row.count, row.what);
  }
}

std::string synchronisations_text(const Trace& trace) {
  if (trace.devices.empty()) return "";
  if (!trace.synchronisations) return "Synchronisations were not recorded";
  return fmt::format("{}, in which the CPU waited {} for the GPU",
                     counted(trace.synchronisations->count, "synchronisation"),
                     duration_text(trace.synchronisations->duration_ns));
}

Html placement_section(const Record& record) {
  const auto& trace = record.trace.value();
  if (std::ranges::all_of(
          trace.uses, [](const GpuUse& it) { return it.by_library.empty() && it.copies.empty(); }))
    return {};
  Html tables;
  for (const auto& use : trace.uses) {
    tables += markup("<h3>{}</h3><table>{}{}</table>", gpu_label(record, use.device),
                     placement_rows("Kernels by library", library_rows(use)),
                     placement_rows("Copies", copy_rows(use)));
  }

  return markup("<section><h2>Where the work ran</h2>{}<p>{}</p></section>\n", tables,
                synchronisations_text(trace));
}

}  // namespace cudasmoke::render
