#include "rules/trace/idle_pattern.hpp"

#include <fmt/format.h>

#include <array>

namespace cudasmoke::rules {
namespace {

constexpr double least_working_cores = 0.5;

/// With fewer kernels between two synchronisations, the CPU never gets ahead of the GPU.
constexpr std::uint64_t kernels_between_waits = 20;
constexpr const char* copy_less =
    "Keep data on the GPU between steps, copy from pinned memory, and look for .cpu() or "
    ".numpy() inside the loop.";
constexpr const char* find_the_lines = " py-spy or Nsight Systems shows the lines.";

Stretch longest_rest(const GpuUse& use, Stretch within) {
  Stretch longest;
  Stretch current{within.first, within.first};
  while (current.last < std::min(within.last, use.slices.size())) {
    if (use.slices[current.last++].active_ns > 0) current.first = current.last;
    if (current.size() > longest.size()) longest = current;
  }
  return longest;
}

IdlePattern left_alone(const GpuUse& use, const TraceTiming& timing, Stretch rest,
                       Stretch working) {
  const Evidence evidence{
      "left", fmt::format("for {}, with {:.1f} cores at work", seconds_text(timing.seconds(rest)),
                          timing.cores(rest))};
  if (timing.cores(rest) < least_working_cores) {
    return {"waiting",
            "it was used briefly and then left, and the CPU waited too",
            {evidence},
            "See what the job waits for: a download, a disk, a lock or a request."};
  }
  if (sum_of(use, {rest.last, working.last}).kernel_ns >
      sum_of(use, {working.first, rest.first}).kernel_ns) {
    return {"preparing",
            "the CPU worked for a long time before the GPU did",
            {evidence},
            std::string("If it compiles, keep its cache between runs. If it prepares data, do that "
                        "beforehand.") +
                find_the_lines};
  }
  return {"on-cpu",
          "it was used briefly and then left while the CPU worked",
          {evidence},
          "Check that the model and its inputs are on the GPU, and that each framework of the "
          "job is a build for CUDA: `cudasmoke --python INTERPRETER` tells."};
}

Evidence copies_against_kernels(const Slice& sum) {
  return {"copies", fmt::format("{} against {} of kernels", seconds_text(seconds_of(sum.copy_ns)),
                                seconds_text(seconds_of(sum.kernel_ns)))};
}

/// The work of a stretch, with only those pauses before an upload that recur. The longest ones lie
/// before the weights are loaded, or began before the stretch.
Slice with_recurring_uploads(const GpuUse& use, Stretch stretch) {
  auto sum = sum_of(use, stretch);
  std::array<std::uint64_t, 2> longest{};
  for (auto i = stretch.first; i < std::min(stretch.last, use.slices.size()); ++i) {
    auto& least = *std::ranges::min_element(longest);
    least = std::max(least, use.slices[i].before_upload_ns);
  }
  sum.before_upload_ns -= longest[0] + longest[1];
  return sum;
}

IdlePattern gaps(const GpuUse& use, const TraceTiming& timing, Stretch working) {
  const auto sum = with_recurring_uploads(use, working);
  const double paused = timing.seconds(working) - seconds_of(sum.active_ns);
  // The first half may hold the loading of weights, and compiling on many cores.
  const Stretch first_half{working.first, working.first + working.size() / 2};
  const Stretch second_half{first_half.last, working.last};
  const Evidence sizes{"gaps", fmt::format("{} of {} on average", sum.pauses,
                                           seconds_text(paused / static_cast<double>(sum.pauses)))};
  const auto part = [&](const char* label, std::uint64_t time, const char* what) {
    return Evidence{label, fmt::format("{} of the {} in gaps {}",
                                       seconds_text(std::min(seconds_of(time), paused)),
                                       seconds_text(paused), what)};
  };
  if (seconds_of(sum.after_download_ns) >= paused / 2 &&
      sum.after_download_ns > sum.before_upload_ns) {
    return {"round-trips",
            "it waited while the CPU worked on data that was copied from it",
            {sizes, part("copies", sum.after_download_ns, "followed a copy to the CPU")},
            std::string("Move that operation, or that part of the model, to the GPU: look for "
                        ".cpu(), .numpy() and layers that were left on the CPU.") +
                find_the_lines};
  }
  const std::string look =
      "Find what the CPU does between steps. If it loads data, give the loader more workers, "
      "prefetch, or prepare the data beforehand.";
  // Most of a copy from pageable memory is work of the CPU, which shows as a gap.
  if (std::ranges::all_of(std::array{first_half, second_half}, [&](Stretch half) {
        const auto work = sum_of(use, half);
        return work.copy_ns > 10 * work.kernel_ns;
      })) {
    return {"gaps-and-copies",
            "it waited in regular gaps, as for an input pipeline, and copies took longer than "
            "kernels",
            {sizes, copies_against_kernels(sum)},
            look + " The gaps may also be the CPU's part of the copies. " + copy_less};
  }
  // A trace without this table does not say which copies its gaps lie between.
  if (!use.by_library.empty() && seconds_of(sum.before_upload_ns) < paused / 2) {
    const auto fed = part("copies", sum.before_upload_ns, "ended with a recurring copy to the GPU");
    if (timing.cores(second_half) < least_working_cores) {
      return {"sleeps",
              "it waited in gaps, and the CPU waited too",
              {sizes, fed},
              "See what the job waits for: requests, a disk, a lock or another process."};
    }
    return {"cpu-work",
            "it waited while the CPU did other work than feed it data",
            {sizes, fed},
            std::string("Find what the CPU does there, such as compiling, or the job's own code.") +
                find_the_lines};
  }
  return {"gaps", "it waited in regular gaps, as for an input pipeline", {sizes}, look};
}

}  // namespace

IdlePattern idle_pattern(const Trace& trace, const GpuUse& use, const TraceTiming& timing,
                         Stretch working) {
  if (const auto rest = longest_rest(use, working); 2 * rest.size() >= working.size()) {
    // What the job does for long afterwards matters more than its loading.
    const Stretch later{rest.last, working.last};
    const auto seconds = timing.seconds(later);
    if (seconds >= least_judged_seconds && 2 * seconds_of(sum_of(use, later).kernel_ns) < seconds)
      return idle_pattern(trace, use, timing, later);
    return left_alone(use, timing, rest, working);
  }
  const auto sum = sum_of(use, working);
  const double whole = timing.seconds(working);
  const double kernels = seconds_of(sum.kernel_ns);
  const double paused = whole - seconds_of(sum.active_ns);
  if (sum.copy_ns > sum.kernel_ns && use.copying >= 0.25)
    return {"copies", "copies took longer than kernels", {copies_against_kernels(sum)}, copy_less};
  if (sum.pauses > 0 && paused >= (whole - kernels) / 2) return gaps(use, timing, working);
  std::uint64_t launches = 0;
  for (const auto& total : trace.devices) launches += total.count;
  // Where waits were not recorded, the values that were read stand for them.
  std::uint64_t reads = 0;
  for (const auto& total : use.copies)
    reads += total.direction == "device-to-host" ? total.count : 0;
  const auto waits = trace.synchronisations ? trace.synchronisations->count : reads;
  if (waits * kernels_between_waits > launches) {
    return {
        "synchronisations",
        "the CPU stops to wait for it after every few kernels",
        {{"waits", fmt::format("{} {} for {} kernels", waits,
                               trace.synchronisations ? "synchronisations" : "copies to the CPU",
                               launches)}},
        std::string("Look for .item(), printing, and tests of a tensor's value inside the loop. "
                    "Add the values up on the GPU, and read them once a step.") +
            find_the_lines};
  }
  const auto count = static_cast<double>(std::max<std::uint64_t>(sum.kernels, 1));
  return {"launches",
          "its kernels are tiny, and bound by their launches",
          {{"kernels", fmt::format("{:.0f} a second, of {} on average", count / whole,
                                   seconds_text(kernels / count))}},
          "Use larger batches, fuse the kernels with torch.compile or jax.jit, or replay them as a "
          "CUDA graph."};
}

}  // namespace cudasmoke::rules
