#pragma once

#include <random>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace cudasmoke::simulation {

/// A healthy H200's `bench`, which every simulated GPU is a copy of.
const Record& real_record();

enum class Tails { normal, heavy };

/// Draws what a healthy GPU measures, with the noise of real ones.
class Noise {
 public:
  /// `lasting` is the share of the variance that all the runs of one night have in common.
  explicit Noise(unsigned seed, Tails tails = Tails::normal, double lasting = 0)
      : random_(seed), tails_(tails), lasting_(lasting) {}

  /// Factors on the metric's value: for a card's whole life, for a night, and for a run.
  double of_card(const std::string& id);
  double of_night(const std::string& id);
  double of_run(const std::string& id);

 private:
  double factor(const std::string& id, double share_of_variance);

  std::mt19937_64 random_;
  std::normal_distribution<> normal_;
  Tails tails_;
  double lasting_;
};

struct Detection {
  std::string id;
  double share = 0;  ///< of the drops that were caught on their first night
};

struct Rates {
  std::vector<Detection> caught;  ///< for each memory and GEMM figure, dropping alone
  double false_alarms = 0;        ///< in 1,000 GPU-nights, over all metrics
  double repeats = 0;             ///< measurements made again in one night of a healthy GPU
};

/// Takes `gpus` healthy GPUs through `nights` runs from their first on, and then through one that
/// is 5% slower.
Rates measure_rates(int gpus, int nights, Noise noise);

}  // namespace cudasmoke::simulation
