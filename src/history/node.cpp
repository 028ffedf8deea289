#include "history/node.hpp"

#include <fmt/format.h>

#include "history/codes.hpp"
#include "history/findings.hpp"
#include "history/past.hpp"
#include "history/track.hpp"

namespace cudasmoke::history {
namespace {

float or_no_value(double value) { return value > 0 ? static_cast<float>(value) : no_value; }

NodeRun node_run(const Run& run) { return {run.time, run.verdict, run.path}; }

void lay_out_gpus(NodeStudy& study) {
  std::ranges::stable_sort(study.past.gpus, {}, &GpuPast::index);
  for (const auto& gpu : study.past.gpus) {
    FleetGpu shown{gpu.uuid, gpu.index, gpu.name, gpu.missing_since};
    for (const auto& track : gpu.tracks) {
      shown.series.push_back({.id = track.id,
                              .unit = track.unit,
                              .values = std::vector(study.node.runs.size(), no_value),
                              .latest = or_no_value(track.latest),
                              .baseline = or_no_value(track.level),
                              .limit = or_no_value(share_lost(limit_of(track))),
                              .slow_since = track.slow_since});
    }
    study.node.gpus.push_back(std::move(shown));
    study.likeness.emplace_back(gpu.tracks.size());
  }
}

/// Newest first, so that the first reading of a series is the one that is compared.
void fill_series(NodeStudy& study, const std::vector<Run>& runs) {
  auto& gpus = study.node.gpus;
  const auto hidden = std::ssize(runs) - std::ssize(study.node.runs);
  for (auto number = std::ssize(runs); number-- > 0;) {
    const auto& run = runs[number];
    const auto place = number - hidden;
    run.each_reading([&](const RunGpu& seen, const Measure& measure, const Reading& reading) {
      auto* const gpu = gpu_in(gpus, seen.uuid);
      auto* const series = gpu == nullptr ? nullptr : metric_in(gpu->series, measure.id);
      if (series == nullptr) return;
      if (place >= 0) series->values[place] = or_no_value(reading.value);
      auto& likeness = study.likeness[gpu - gpus.data()][series - gpu->series.data()];
      if (!likeness.model.empty()) return;
      likeness = {seen.model, measure, run.verdict == Verdict::passed};
      series->peak = or_no_value(measure.peak);
    });
  }
}

Finding unexplained_finding(const Run& run) {
  const bool failed = run.verdict == Verdict::failed;
  return {.code = code::unexplained,
          .severity = failed ? Severity::error : Severity::warning,
          .summary = failed ? "the run failed" : "the run was inconclusive",
          .evidence = {"record: " + run.path},
          .fix = {"Read the record with `cudasmoke show`."}};
}

/// Its own, and one of ours if they do not account for its verdict.
std::vector<Finding> findings_of(const Run& run) {
  auto findings = run.findings;
  const bool explained = run.verdict == Verdict::failed
                             ? std::ranges::count(findings, Severity::error, &Finding::severity) > 0
                             : run.verdict == Verdict::passed || !findings.empty();
  if (!explained) findings.push_back(unexplained_finding(run));
  return findings;
}

using RunsBack = std::vector<Run>::const_reverse_iterator;

/// Follows a finding of the run at `from` back in time. An inconclusive run without it, which may
/// not have got that far, does not end the streak of an error.
Attention trace_back(const Finding& finding, RunsBack from, const RunsBack& end,
                     const std::vector<Difference>& changes) {
  Attention found{.finding = finding, .nodes = {from->node}};
  const auto is_same = [&](const Finding& other) {
    return other.code == finding.code &&
           (other.devices.empty() || finding.devices.empty() ||
            std::ranges::find_first_of(other.devices, finding.devices) != other.devices.end());
  };
  for (; from != end; ++from) {
    if (std::ranges::any_of(findings_of(*from), is_same)) {
      found.since = from->time;
    } else if (from->verdict != Verdict::inconclusive || finding.severity != Severity::error) {
      break;
    }
  }
  const auto good =
      std::find_if(from, end, [](const Run& run) { return run.verdict == Verdict::passed; });
  if (good != end) {
    found.last_good = good->time;
    found.changes = changes_since(changes, found.last_good, found.since, finding.devices);
  }
  tell_history(found);
  return found;
}

/// The newest run's findings. If that proved nothing, the errors of the one before still stand.
void add_own_findings(NodeStudy& study, const std::vector<Run>& runs,
                      const std::vector<Difference>& changes) {
  const auto conclusive = std::find_if(runs.rbegin(), runs.rend(), [](const Run& it) {
    return it.verdict != Verdict::inconclusive;
  });
  for (const auto& finding : findings_of(runs.back()))
    study.attention.push_back(trace_back(finding, runs.rbegin(), runs.rend(), changes));
  if (conclusive == runs.rbegin() || conclusive == runs.rend()) return;
  for (const auto& finding : findings_of(*conclusive)) {
    if (finding.severity == Severity::error)
      study.attention.push_back(trace_back(finding, conclusive, runs.rend(), changes));
  }
}

void add_skew(NodeStudy& study, const std::vector<Run>& runs) {
  const auto ahead = std::ranges::max_element(runs, {}, &Run::claimed_time);
  if (ahead->claimed_time == 0) return;
  const Finding finding{
      .code = code::skew,
      .severity = Severity::warning,
      .summary = fmt::format("a record is dated {}, in the future", time_text(ahead->claimed_time)),
      .evidence = {"record: " + ahead->path},
      .fix = {
          "Set the node's clock, or this machine's; then delete the records with wrong times."}};
  study.attention.push_back({.finding = finding, .nodes = {ahead->node}});
}

}  // namespace

NodeStudy study_node(const std::string& folder, const NodeFiles& files, UnixTime shown_from) {
  auto replayed = replay(folder, files);
  NodeStudy study{.past = std::move(replayed.past)};
  auto& node = study.node;
  node.name = files.runs.back().node;
  node.retired = replayed.retired;
  node.newest = node_run(files.runs.back());
  node.setup = study.past.setup;
  node.acceptances = files.acceptances;
  for (const auto& run : files.runs) {
    if (run.time > shown_from) node.runs.push_back(node_run(run));
  }
  std::ranges::copy_if(replayed.changes, std::back_inserter(node.changes),
                       [&](const Difference& change) { return change.time > shown_from; });
  lay_out_gpus(study);
  fill_series(study, files.runs);
  add_own_findings(study, files.runs, replayed.changes);
  add_skew(study, files.runs);
  return study;
}

}  // namespace cudasmoke::history
