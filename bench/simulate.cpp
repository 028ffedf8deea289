// cudasmoke-simulate: a folder of records for `cudasmoke report`, or the detector's error rates.
#define FMT_HEADER_ONLY 1  // for fmt::print
#include <fmt/format.h>

#include <ctime>
#include <map>

#include "bench/fleet.hpp"

namespace cudasmoke::simulation {
namespace {

constexpr const char* usage =
    "usage: cudasmoke-simulate DIR [--nodes 40] [--gpus 8] [--nights 30] [--seed 1] [--healthy]\n"
    "       cudasmoke-simulate --rates [--nodes 40] [--gpus 8] [--seed 1]\n";

/// False if a target is missed. Those hold for noise that is new in each run.
bool print_rates(const FleetPlan& plan) {
  fmt::print("tails   lasting  nights  repeats  false alarms in 1,000  5% drop caught, at worst\n");
  bool met = true;
  for (const auto& [tails, lasting] :
       {std::pair(Tails::normal, 0.0), {Tails::heavy, 0.0}, {Tails::heavy, 0.25}}) {
    for (const int nights : {3, 5, 10, 30}) {
      const auto rates =
          measure_rates(plan.nodes * plan.gpus, nights, Noise(plan.seed, tails, lasting));
      const auto worst = std::ranges::min(rates.caught, {}, &Detection::share);
      fmt::print("{:<8}{:<9}{:<8}{:<9.2f}{:<23.2f}{:.2f}% ({})\n",
                 tails == Tails::normal ? "normal" : "heavy", lasting, nights, rates.repeats,
                 rates.false_alarms, 100 * worst.share, worst.id);
      met = met && (lasting > 0 || (rates.false_alarms < 1 && worst.share >= 0.99));
    }
  }
  return met;
}

int simulate(const Strings& words) {
  FleetPlan plan{.last_night = std::time(nullptr) - 3600, .healthy = contains(words, "--healthy")};
  int seed = 1;
  const std::map<std::string, int*> counts{{"--nodes", &plan.nodes},
                                           {"--gpus", &plan.gpus},
                                           {"--nights", &plan.nights},
                                           {"--seed", &seed}};
  bool understood = !words.empty() && (words[0] == "--rates" || !words[0].starts_with('-'));
  for (std::size_t i = 1; understood && i < words.size(); ++i) {
    if (words[i] == "--healthy") continue;
    const auto count = counts.find(words[i]);
    const auto number = ++i < words.size() ? to_integer(words[i]).value_or(0) : 0;
    understood = count != counts.end() && number > 0 && number <= 1'000'000;
    if (understood) *count->second = static_cast<int>(number);
  }
  plan.seed = seed;
  if (!understood) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  if (words[0] == "--rates") return print_rates(plan) ? 0 : 1;
  if (const auto problem = write_fleet(words[0], plan)) {
    fmt::print(stderr, "{}\n", problem->message);
    return 1;
  }
  for (int node = 0; node < plan.nodes; ++node) {
    if (const auto fault = fault_of(plan, node); fault != Fault::none)
      fmt::print("{} {}\n", node_name(node), word(fault));
  }
  return 0;
}

}  // namespace
}  // namespace cudasmoke::simulation

int main(int count, char** values) {
  try {
    return cudasmoke::simulation::simulate({values + 1, values + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
