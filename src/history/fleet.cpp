#include "history/fleet.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ctime>

#include "history/codes.hpp"
#include "history/findings.hpp"
#include "history/node.hpp"
#include "history/parallel.hpp"
#include "history/past.hpp"
#include "history/peers.hpp"

namespace cudasmoke::history {
namespace {

using Studies = std::vector<NodeStudy>;

Shelf read_folder(const std::string& folder) {
  Strings paths;
  const auto visit = [&](const std::string& path) {
    paths.push_back(path);
    return true;
  };
  auto closed = walk_folder(folder, {.visit = visit});
  auto shelf = read_files(folder, paths);
  move_over(closed, shelf.skipped);
  std::ranges::sort(shelf.skipped, {}, &SkippedFile::path);
  return shelf;
}

Studies study_nodes(const FleetQuery& query, Shelf shelf, Fleet& fleet) {
  std::vector<const NodeFiles*> nodes;
  for (auto& [name, files] : shelf.nodes) {
    const auto is_later = [&](const auto& it) { return query.as_of && it.time > *query.as_of; };
    std::erase_if(files.runs, is_later);
    std::erase_if(files.acceptances, is_later);
    if (files.runs.empty()) continue;
    put_in_order(files, fleet.now);
    nodes.push_back(&files);
    fleet.records += files.runs.size();
    fleet.shown_until = std::max(fleet.shown_until, files.runs.back().time);
  }
  if (nodes.empty()) fleet.shown_until = fleet.now;
  fleet.shown_from = fleet.shown_until - query.nights * one_day;
  fleet.skipped = std::move(shelf.skipped);
  auto parts = in_stretches(nodes.size(), [&](std::size_t begin, std::size_t end) {
    Studies part;
    for (auto i = begin; i < end; ++i)
      part.push_back(study_node(query.folder, *nodes[i], fleet.shown_from));
    return part;
  });
  Studies studies;
  for (auto& part : parts) move_over(part, studies);
  return studies;
}

/// Calls `visit(gpu, series, track, likeness)` for each metric of each GPU that is still there.
template <class Visit>
void each_series(NodeStudy& study, Visit visit) {
  for (std::size_t i = 0; i < study.node.gpus.size(); ++i) {
    auto& gpu = study.node.gpus[i];
    for (std::size_t j = 0; gpu.missing_since == 0 && j < gpu.series.size(); ++j)
      visit(gpu, gpu.series[j], study.past.gpus[i].tracks[j], study.likeness[i][j]);
  }
}

/// The first of the runs shown from which on an outlier has been one.
UnixTime outlier_since(const Node& node, const Series& series, Track track, const LikeGpus& like) {
  UnixTime since = 0;
  for (auto place = series.values.size(); place-- > 0;) {
    if (std::isnan(series.values[place])) continue;
    track.latest = series.values[place];
    if (!is_outlier(track, like)) break;
    since = node.runs[place].time;
  }
  return since == 0 ? node.newest.time : since;
}

void judge_node_gpus(NodeStudy& study, Peers& peers) {
  std::vector<LikeGpus> outliers;
  std::map<std::string, UnixTime> since;
  each_series(study, [&](FleetGpu& gpu, Series& series, const Track& track, const Likeness& kind) {
    auto like = peers.like(kind.model, kind.measure);
    if (!like) return;
    series.like_median = static_cast<float>(like->median);
    series.outlier = is_outlier(track, *like);
    if (!series.outlier) return;
    like->device = gpu.uuid;
    outliers.push_back(*like);
    auto& first = since.try_emplace(gpu.uuid, study.node.newest.time).first->second;
    first = std::min(first, outlier_since(study.node, series, track, *like));
  });
  for (auto& entry : judge_gpus(study.node.name, study.past, outliers)) {
    if (entry.finding.code == code::outlier) {
      entry.since = since[entry.finding.devices.front()];
      tell_history(entry);
    }
    study.attention.push_back(std::move(entry));
  }
}

/// Turns `gpu-vanished` into `gpu-moved` for a GPU that another node has seen since.
void follow_moves(Studies& studies) {
  std::map<std::string, std::pair<UnixTime, std::string>> last_seen;
  for (const auto& study : studies) {
    for (const auto& gpu : study.past.gpus) {
      if (gpu.missing_since == 0)
        last_seen[gpu.uuid] = std::max(last_seen[gpu.uuid], {gpu.last_seen, study.node.name});
    }
  }
  for (auto& study : studies) {
    for (auto& entry : study.attention) {
      auto& finding = entry.finding;
      if (finding.code != code::vanished) continue;
      const auto& uuid = finding.devices.front();
      const auto& [time, node] = last_seen[uuid];
      if (time < entry.since) continue;
      finding.code = code::moved;
      finding.severity = Severity::warning;
      finding.summary =
          fmt::format("what was GPU {} is now in {}", gpu_in(study.past.gpus, uuid)->index, node);
      finding.fix.text = fmt::format("If that was meant, say so with {}.",
                                     accept_line(study.node.name, "--device " + shell_word(uuid)));
    }
  }
}

void add_drift(const std::vector<NodeStudy*>& current, Fleet& fleet) {
  std::vector<const Setup*> setups;
  setups.reserve(current.size());
  for (const auto* study : current) setups.push_back(&study->node.setup);
  for (const auto& usual : usual_versions(setups)) {
    std::map<std::string, Strings> others;
    for (const auto* study : current)
      others[value_in(study->node.setup, usual.what)].push_back(study->node.name);
    for (const auto& [version, nodes] : others) {
      if (!version.empty() && version != usual.value)
        fleet.attention.push_back(version_drift(nodes, version, usual));
    }
  }
}

std::string age_text(UnixTime age) {
  if (age < 2 * one_hour) return fmt::format("{} minutes", age / 60);
  return age < 3 * one_day ? fmt::format("{} hours", age / one_hour)
                           : fmt::format("{} days", age / one_day);
}

Attention silent_node(const Node& node, UnixTime now) {
  const Finding finding{
      .code = code::silent,
      .summary = "the node has not reported for " + age_text(now - node.newest.time),
      .evidence = {"last run: " + time_text(node.newest.time)},
      .fix = {fmt::format("See whether it is up, has the folder mounted and still runs `cudasmoke "
                          "nightly`. If it is gone for good, retire it with {}.",
                          accept_line(node.name))}};
  return {.finding = finding, .nodes = {node.name}, .since = node.newest.time};
}

Attention silent_fleet(const std::vector<NodeStudy*>& current, const Fleet& fleet) {
  Attention found{.since = fleet.shown_until};
  for (const auto* study : current) found.nodes.push_back(study->node.name);
  found.finding = {
      .code = code::silent,
      .severity = Severity::warning,
      .summary = "no node has reported for " + age_text(fleet.now - fleet.shown_until),
      .evidence = {"last run: " + time_text(fleet.shown_until), "nodes: " + some_of(found.nodes)},
      .fix = {"See whether the runs are still scheduled, and whether the folder is full. For a "
              "folder of the past, give --now."}};
  return found;
}

/// Gives the nodes that are compared with each other. When none reports any more, that is one
/// cause, and those that reported until the end still are.
std::vector<NodeStudy*> take_silent_nodes(Studies& studies, Fleet& fleet, UnixTime silence) {
  const bool all_silent = fleet.now - fleet.shown_until > silence;
  const auto reference = all_silent ? fleet.shown_until : fleet.now;
  std::vector<NodeStudy*> current;
  for (auto& study : studies) {
    auto& node = study.node;
    if (node.retired) continue;
    node.silent = fleet.now - node.newest.time > silence;
    if (reference - node.newest.time > silence) {
      study.attention.push_back(silent_node(node, fleet.now));
    } else {
      current.push_back(&study);
    }
  }
  if (all_silent && !current.empty()) fleet.attention.push_back(silent_fleet(current, fleet));
  return current;
}

Verdict verdict_now(const NodeStudy& study) {
  if (std::ranges::any_of(study.attention,
                          [](const auto& it) { return it.finding.severity == Severity::error; })) {
    return Verdict::failed;
  }
  return study.node.silent ? Verdict::inconclusive : study.node.newest.verdict;
}

void gather_verdicts(Studies& studies, Fleet& fleet) {
  std::vector<Verdict> verdicts;
  for (auto& study : studies) {
    if (!study.node.retired) {
      verdicts.push_back(study.node.verdict = verdict_now(study));
      move_over(study.attention, fleet.attention);
    }
    fleet.nodes.push_back(std::move(study.node));
  }
  if (verdicts.empty()) {
    fleet.attention.push_back(
        {Finding{.code = code::no_records,
                 .severity = Severity::warning,
                 .summary = "the folder holds no record of a node in service",
                 .fix = {"Run `cudasmoke nightly --dir` with this folder on each node."}}});
  } else if (contains(verdicts, Verdict::failed)) {
    fleet.verdict = Verdict::failed;
  } else if (!contains(verdicts, Verdict::inconclusive)) {
    fleet.verdict = Verdict::passed;
  }
  std::ranges::stable_sort(fleet.attention, {}, [](const auto& it) { return it.finding.severity; });
}

}  // namespace

Result<Fleet> analyse_fleet(const FleetQuery& query) {
  if (const auto names = names_in(query.folder); !names)
    return Problem{fmt::format("cannot read {}: {}", query.folder, names.error().message)};
  Fleet fleet{.now = query.as_of.value_or(std::time(nullptr))};
  auto studies = study_nodes(query, read_folder(query.folder), fleet);
  const auto current = take_silent_nodes(studies, fleet, query.silence);
  Peers peers;
  for (auto* study : current) {
    each_series(*study, [&](FleetGpu&, Series&, const Track& track, const Likeness& kind) {
      if (kind.counts) peers.add(kind.model, kind.measure, track.latest);
    });
  }
  for (auto& study : studies) judge_node_gpus(study, peers);
  follow_moves(studies);
  add_drift(current, fleet);
  gather_verdicts(studies, fleet);
  return fleet;
}

}  // namespace cudasmoke::history
