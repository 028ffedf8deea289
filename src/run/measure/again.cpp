#include "run/measure/again.hpp"

#include "fleet/past.hpp"
#include "fleet/track.hpp"
#include "run/measure/node.hpp"

namespace cudasmoke::run {
namespace {

struct Doubt {
  Task task;
  const Track* track;
  std::vector<Metric> measured;

  std::vector<double> values() const {
    std::vector<double> each;
    each.reserve(measured.size());
    for (const auto& metric : measured) each.push_back(metric.value);
    return each;
  }
  bool stands() const { return fleet::is_in_doubt(*track, values()); }
  bool is_about(const Metric& metric) const { return task == Task{metric.id, metric.device}; }
};

std::vector<Doubt> doubts_about(const std::vector<Metric>& metrics, const Past& past) {
  std::vector<Doubt> doubts;
  for (const auto& metric : metrics) {
    const auto* const gpu = fleet::gpu_in(past.gpus, metric.device);
    const auto* const track = gpu != nullptr ? fleet::metric_in(gpu->tracks, metric.id) : nullptr;
    if (track == nullptr || metric.undersized) continue;
    const Doubt doubt{{metric.id, metric.device}, track, {metric}};
    if (doubt.stands()) doubts.push_back(doubt);
  }
  return doubts;
}

/// Puts the cases that have not passed in the place of their first outcomes. False if there are
/// any.
bool take_endings(const MeasureOutcome& round, MeasureOutcome& outcome) {
  for (const auto& card : round.health) outcome.add(card);
  bool all_passed = true;
  for (const auto& ended : round.cases) {
    if (ended.status == Status::passed) continue;
    all_passed = false;
    std::erase_if(outcome.cases, [&](const Stage& it) {
      return it.name == ended.name && it.device == ended.device;
    });
    outcome.cases.push_back(ended);
  }
  return all_passed;
}

}  // namespace

void settle_doubts(const Options& options, const Record& record, const Past& past,
                   MeasureOutcome& outcome) {
  auto doubts = doubts_about(outcome.metrics, past);
  for (bool goes_on = true; goes_on;) {
    std::vector<Task> tasks;
    for (const auto& doubt : doubts) {
      if (doubt.stands()) tasks.push_back(doubt.task);
    }
    if (tasks.empty()) break;
    const auto round = load_node(options, record, tasks);
    std::size_t taken = 0;
    for (auto& doubt : doubts) {
      const auto* const metric =
          first_where(round.metrics, [&](const Metric& it) { return doubt.is_about(it); });
      if (metric == nullptr) continue;
      doubt.measured.push_back(*metric);
      ++taken;
    }
    goes_on = take_endings(round, outcome) && taken == tasks.size();
  }
  for (auto& doubt : doubts) {
    const auto first =
        std::ranges::find_if(outcome.metrics, [&](const Metric& it) { return doubt.is_about(it); });
    outcome.repeats.push_back({doubt.task.id, doubt.task.device, doubt.values()});
    if (doubt.stands()) {
      outcome.metrics.erase(first);
    } else {
      std::ranges::stable_sort(doubt.measured, {}, &Metric::value);
      *first = doubt.measured[doubt.measured.size() / 2];
    }
  }
  outcome.put_in_order(record.devices());
}

}  // namespace cudasmoke::run
