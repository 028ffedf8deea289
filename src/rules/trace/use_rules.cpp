#include <fmt/format.h>

#include <numeric>

#include "catalog/frameworks.hpp"
#include "rules/trace/trace.hpp"
#include "tables/slow_variables.hpp"

namespace cudasmoke::rules {
namespace {

constexpr double least_busy_share = 0.5;
/// A shorter run is a script, whose time goes into loading libraries.
constexpr double least_seconds = 8;
/// So long a program may take to exit after its last kernel.
constexpr double exit_seconds = 3;
/// What a job may spend on loading and compiling between its first kernel and its steady work.
constexpr double start_up_seconds = 120;
constexpr double least_steady_seconds = 2;

double seconds_of(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }
std::string seconds_text(double seconds) { return quantity(seconds, "s"); }

/// The slices from `first` up to `last`.
struct Stretch {
  std::size_t first = 0;
  std::size_t last = 0;

  std::size_t size() const { return last - first; }
};

class Timing {
 public:
  explicit Timing(const Trace& trace) : trace_(trace), width_(seconds_of(trace.slice_ns)) {
    for (const auto& use : trace.uses) {
      busiest_.resize(std::max(busiest_.size(), use.slices.size()));
      for (std::size_t i = 0; i < use.slices.size(); ++i)
        busiest_[i] = std::max(busiest_[i], seconds_of(use.slices[i].active_ns));
    }
  }

  double seconds(Stretch stretch) const { return static_cast<double>(stretch.size()) * width_; }

  double cores(Stretch stretch) const {
    double total = 0;
    for (auto i = stretch.first; i < std::min(stretch.last, trace_.cpu_ns.size()); ++i)
      total += seconds_of(trace_.cpu_ns[i]);
    return total / seconds(stretch);
  }

  /// The run without its start-up and its exit.
  Stretch working() const {
    Stretch all{0, busiest_.size()};
    while (all.size() > 0 && busiest_[all.first] == 0) ++all.first;
    auto active = all;
    while (active.size() > 0 && busiest_[active.last - 1] == 0) --active.last;
    if (seconds({active.last, all.last}) <= exit_seconds) all.last = active.last;
    const auto steady = steady_part(active);
    const bool starts_up =
        seconds(steady) >= least_steady_seconds && activity(steady) >= 0.75 * activity(active) &&
        seconds({active.first, steady.first}) <= std::max(start_up_seconds, seconds(steady));
    if (starts_up) all.first = steady.first;
    return all;
  }

 private:
  double activity(Stretch stretch) const {
    return std::accumulate(busiest_.data() + stretch.first, busiest_.data() + stretch.last, 0.0);
  }

  /// The end of `active` whose activity most exceeds a quarter of its time.
  Stretch steady_part(Stretch active) const {
    Stretch steady{active.last, active.last};
    double surplus = 0;
    double best = 0;
    for (auto i = active.last; i-- > active.first;) {
      surplus += busiest_[i] - width_ / 4;
      if (surplus <= best) continue;
      best = surplus;
      steady.first = i;
    }
    return steady;
  }

  const Trace& trace_;
  double width_;
  std::vector<double> busiest_;  ///< the seconds of the most active GPU in each slice
};

Slice sum_of(const GpuUse& use, Stretch stretch) {
  Slice sum;
  for (auto i = stretch.first; i < std::min(stretch.last, use.slices.size()); ++i)
    sum += use.slices[i];
  return sum;
}

Stretch longest_rest(const GpuUse& use, Stretch within) {
  Stretch longest;
  Stretch current{within.first, within.first};
  while (current.last < std::min(within.last, use.slices.size())) {
    if (use.slices[current.last++].active_ns > 0) current.first = current.last;
    if (current.size() > longest.size()) longest = current;
  }
  return longest;
}

struct Pattern {
  std::string what;  ///< follows "the GPU was busy for 3% of the time: "
  std::vector<Evidence> evidence;
  std::string next_step;
};

Pattern pattern_of(const GpuUse& use, const Timing& timing, Stretch working) {
  const auto sum = sum_of(use, working);
  const double whole = timing.seconds(working);
  const double kernels = seconds_of(sum.kernel_ns);
  const double paused = whole - seconds_of(sum.active_ns);
  if (const auto rest = longest_rest(use, working); 2 * rest.size() >= working.size()) {
    const Evidence evidence{
        "left", fmt::format("for {}, with {:.1f} cores at work", seconds_text(timing.seconds(rest)),
                            timing.cores(rest))};
    if (timing.cores(rest) < 0.5) {
      return {"it was used briefly and then left, and the CPU waited too",
              {evidence},
              "See what the job waits for: a download, a disk, a lock or a request."};
    }
    return {"it was used briefly and then left while the CPU worked",
            {evidence},
            "Check that the model and its inputs are on the GPU, and that each framework of the "
            "job is a build for CUDA: `cudasmoke --python INTERPRETER` tells."};
  }
  const Evidence copies{
      "copies", fmt::format("{} against {} of kernels", seconds_text(seconds_of(sum.copy_ns)),
                            seconds_text(kernels))};
  const std::string copy_less =
      "Keep data on the GPU between steps, copy from pinned memory, and look for .cpu() or "
      ".numpy() inside the loop.";
  if (sum.copy_ns > sum.kernel_ns && use.copying >= 0.25)
    return {"copies took longer than kernels", {copies}, copy_less};
  if (sum.pauses > 0 && paused >= (whole - kernels) / 2) {
    const Evidence gaps{"gaps",
                        fmt::format("{} of {} on average", sum.pauses,
                                    seconds_text(paused / static_cast<double>(sum.pauses)))};
    const std::string look =
        "Find what the CPU does between steps. If it loads data, give the loader more workers, "
        "prefetch, or prepare the data beforehand.";
    // Most of a copy from pageable memory is work of the CPU, which shows as a gap.
    if (sum.copy_ns > 10 * sum.kernel_ns) {
      return {
          "it waited in regular gaps, as for an input pipeline, and copies took longer than "
          "kernels",
          {gaps, copies},
          look + " The gaps may also be the CPU's part of the copies. " + copy_less};
    }
    return {"it waited in regular gaps, as for an input pipeline", {gaps}, look};
  }
  const auto count = static_cast<double>(std::max<std::uint64_t>(sum.kernels, 1));
  return {"its kernels are tiny, and bound by their launches",
          {{"kernels", fmt::format("{:.0f} a second, of {} on average", count / whole,
                                   seconds_text(kernels / count))}},
          "Use larger batches, fuse the kernels with torch.compile or jax.jit, or replay them as a "
          "CUDA graph."};
}

std::string gpu_text(const Record& record, const std::string& uuid) {
  const auto* const gpu = record.gpu(uuid);
  return gpu != nullptr && gpu->index >= 0 ? fmt::format("GPU {}", gpu->index) : uuid;
}

/// GPUs with one pattern share a finding.
void add_idle(Record& record, const GpuUse& use, const Timing& timing, Stretch working) {
  const auto& trace = record.trace.value();
  const auto pattern = pattern_of(use, timing, working);
  const Evidence share{gpu_text(record, use.device),
                       fmt::format("kernels ran for {} of the {} after start-up",
                                   seconds_text(use.busy.value_or(0) * timing.seconds(working)),
                                   seconds_text(timing.seconds(working)))};
  const auto summary = "the GPU was mostly idle: " + pattern.what;
  if (auto* const same =
          first_where(record.findings, [&](const Finding& it) { return it.summary == summary; })) {
    same->evidence.push_back(share);
    return same->devices.push_back(use.device);
  }
  Finding finding{.code = Code::gpu_mostly_idle,
                  .severity = Severity::warning,
                  .summary = summary,
                  .evidence = {share},
                  .fix = {pattern.next_step},
                  .devices = {use.device}};
  append(finding.evidence, pattern.evidence);
  for (const auto& name : trace.frameworks_on_cpu) {
    finding.evidence.push_back(
        {"loaded", framework_titles({name}) + " without its CUDA part, so it used the CPU"});
  }
  record.findings.push_back(finding);
}

/// The others that the job was meant to use, if one GPU did nine tenths of the work. A lone process
/// that leaves a machine's other GPUs alone was probably meant to.
Strings gpus_left_out(const Trace& trace, const GpuUse& busiest) {
  const bool meant_all = mentions(trace.visible_devices.value_or(""), ",");
  Strings others = meant_all ? trace.visible_gpus : Strings{};
  double total = 0;
  for (const auto& use : trace.uses) {
    add_once(others, use.device);
    total += use.busy.value_or(0);
  }
  std::erase(others, busiest.device);
  return busiest.busy > 0.9 * total ? others : Strings{};
}

void add_lopsided(Record& record, const GpuUse& busiest, const Strings& others) {
  Finding finding{
      .code = Code::gpu_mostly_idle,
      .severity = Severity::warning,
      .summary = fmt::format("one GPU of {} did nearly all the work", others.size() + 1),
      .fix = {"Start one process for each GPU, as torchrun does, and have each choose the GPU of "
              "its LOCAL_RANK. Or give the job only one GPU."},
      .devices = others};
  auto all = others;
  all.insert(all.begin(), busiest.device);
  for (const auto& uuid : all) {
    const auto* const use = record.trace.value().use_of(uuid);
    finding.evidence.push_back(
        {gpu_text(record, uuid), fmt::format("busy for {:.0f}% of the time",
                                             use != nullptr ? 100 * use->busy.value_or(0) : 0)});
  }
  record.findings.push_back(finding);
}

}  // namespace

void judge_use(Record& record) {
  auto& trace = record.trace.value();
  const Timing timing(trace);
  const auto working = timing.working();
  trace.start_up_ns = working.first * trace.slice_ns;
  trace.working_ns = working.size() * trace.slice_ns;
  if (trace.working_ns == 0) return;
  for (auto& use : trace.uses) {
    const auto sum = sum_of(use, working);
    use.busy = seconds_of(sum.kernel_ns) / timing.seconds(working);
    use.copying = seconds_of(sum.copy_ns) / timing.seconds(working);
  }
  if (timing.seconds(working) < least_seconds || trace.devices.empty() ||
      !std::ranges::all_of(trace.gaps, &TraceGap::brief)) {
    return;
  }
  const auto& busiest = *std::ranges::max_element(trace.uses, {}, &GpuUse::busy);
  const auto others = gpus_left_out(trace, busiest);
  if (!others.empty()) add_lopsided(record, busiest, others);
  for (const auto& use : trace.uses) {
    if (use.busy < least_busy_share && !contains(others, use.device))
      add_idle(record, use, timing, working);
  }
}

void judge_slow_variables(Record& record) {
  const auto& trace = record.trace.value();
  for (const auto& row : tables::slow_variables) {
    const std::string name(row.name);
    if (trace.devices.empty() || variable(trace.variables, name) != row.value) continue;
    record.findings.push_back(
        {.code = Code::slowed_by_variable,
         .severity = Severity::warning,
         .summary = fmt::format("{}={} {}", name, row.value, row.effect),
         .fix = {"Unless you are debugging, unset it, also where the program sets it itself.",
                 {"unset " + name}}});
  }
}

}  // namespace cudasmoke::rules
