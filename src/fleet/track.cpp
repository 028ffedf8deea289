#include "fleet/track.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "fleet/fleet.hpp"

namespace cudasmoke::fleet {
namespace {

constexpr int forming_runs = 5;     ///< whose median starts a level
constexpr int anchoring_runs = 14;  ///< after which the level stays, so that a creep cannot move it
constexpr int young_nights = 30;
constexpr int scatter_nights = 60;  ///< that the scatter remembers

/// The standard deviation of a few values, from the median of their differences. Of five, one may
/// be wild.
double scatter_of(const std::vector<double>& values) {
  std::vector<double> gaps;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) gaps.push_back(std::abs(std::log(values[i] / values[j])));
  }
  return gaps.empty() ? 0 : 1.05 * median(gaps);
}

/// Goes by the step from the night before, which a creep hardly widens and a jump widens once, and
/// then by no more than `most`.
void learn_scatter(Track& track, double from, double to, double most) {
  const double step = std::min(std::abs(std::log(to / from)) / std::numbers::sqrt2, most);
  track.nights = std::min(track.nights + 1, scatter_nights);
  const double variance = track.scatter * track.scatter;
  track.scatter = std::sqrt(variance + (step * step - variance) / track.nights);
}

void form_level(Track& track, const Reading& reading) {
  // Of two values, a lucky one would move their median by half as much.
  const auto is_slower = [&](double one, double other) {
    return loss_of(one, other, track.unit) > 0;
  };
  track.level = track.forming.size() == 2 ? std::ranges::min(track.forming, is_slower)
                                          : median(track.forming);
  track.runs = static_cast<int>(track.forming.size());
  if (track.nights < track.runs) {
    track.scatter = std::max(scatter_of(track.forming), reading.error);
    track.nights = track.runs;
  }
  if (track.runs >= forming_runs) track.forming.clear();
}

/// `loss` and `doubtful` are against the level as it stands. A value that is off by more than
/// `doubtful` leaves the level alone; enough faster ones in a row replace it.
void learn(Track& track, const Reading& reading, double loss, double doubtful) {
  if (track.nights >= forming_runs) {
    const double usual = std::max(track.scatter, floors_of(track.id, track.unit).scatter);
    learn_scatter(track, track.previous, reading.value, 3 * usual);
  }
  track.previous = reading.value;
  if (track.runs < forming_runs || loss < -doubtful) {
    track.forming.push_back(reading.value);
    if (track.runs < forming_runs || std::ssize(track.forming) >= forming_runs)
      form_level(track, reading);
    return;
  }
  track.forming.clear();
  if (track.runs < anchoring_runs && loss <= doubtful)
    track.level += (reading.value - track.level) / ++track.runs;
}

/// A track may come from a record that was damaged or edited.
bool is_sound(const Track& track) {
  const auto is_positive = [](double value) { return value > 0; };
  return track.runs >= 0 && track.nights >= 0 && track.nights <= scatter_nights &&
         std::ssize(track.forming) < forming_runs &&
         std::ranges::all_of(track.forming, is_positive) &&
         (track.runs == 0 || (track.level > 0 && track.previous > 0));
}

}  // namespace

Floors floors_of(std::string_view id, std::string_view unit) {
  const auto row = benchmark_of(id, unit);
  return {row.own_loss, row.fleet_loss, row.scatter};
}

double speed_share(double value, double reference, std::string_view unit) {
  return unit_of(unit).lower_is_better ? reference / value : value / reference;
}

double loss_of(double value, double reference, std::string_view unit) {
  return -std::log(speed_share(value, reference, unit));
}

double share_lost(double loss) { return -std::expm1(-loss); }

double limit_of(const Track& track) {
  const auto floors = floors_of(track.id, track.unit);
  const double floor = floors.own;
  if (floor == 0 || track.runs <= 0) return 0;
  // A scatter from a few nights is itself uncertain. Once it is surely more than the floor allows
  // for, the limit rises steeply to 5.5 deviations.
  const double allowed = floors.scatter * (1 + 1 / std::sqrt(std::max(track.nights, 1)));
  const double scatter = track.nights < forming_runs ? 0 : track.scatter;
  const double widened = std::min(floor + 12 * (scatter - allowed), 5.5 * scatter);
  // Far wider against one run, which may have been a lucky one.
  return std::max(floor, widened) * (1 + 1.5 / track.runs / track.runs / track.runs);
}

bool is_in_doubt(const Track& track, const std::vector<double>& values) {
  constexpr std::size_t most_measurements = 9;
  const double limit = is_sound(track) ? limit_of(track) : 0;
  if (limit == 0 || values.size() >= most_measurements) return false;
  if (values.size() % 2 == 0) return true;
  const double loss = loss_of(median(values), track.level, track.unit);
  const double near = floors_of(track.id, track.unit).own / 2;
  if (values.size() > 1) return std::abs(loss - limit) < near;
  // A young baseline learns from a fast value too.
  return track.slow_since == 0 && (track.runs < forming_runs ? std::abs(loss) : loss) > near;
}

void observe(Track& track, const Reading& reading, UnixTime time, bool passed) {
  if (!is_sound(track)) track = {track.id, track.unit};
  const double before = std::exchange(track.latest, reading.value);
  const double limit = limit_of(track);
  const double loss = limit > 0 ? loss_of(reading.value, track.level, track.unit) : 0;
  // What is slow must come back half the way to be cleared, so that it does not flicker.
  if (track.slow_since != 0 && loss > limit / 2) return;
  // A dip that passed may have been noise, which a young scatter would otherwise never see. An old
  // one is not widened by it, or a fault that comes and goes would hide itself.
  if (track.slow_since != 0 && passed && track.nights >= forming_runs &&
      track.nights < young_nights)
    learn_scatter(track, before, reading.value, 4 * track.scatter);
  track.slow_since = loss > std::max(limit, 3 * reading.error) ? time : 0;
  if (track.slow_since != 0) return;
  if (loss <= limit / 2) track.last_good = time;
  if (passed) learn(track, reading, loss, limit / 2);
}

void accept_track(Track& track, UnixTime time) {
  track.accepted = true;
  const double limit = limit_of(track);
  if (limit == 0) return;
  if (track.slow_since == 0 &&
      std::abs(loss_of(track.latest, track.level, track.unit)) <= limit / 2)
    return;
  track.level = track.previous = track.latest;
  track.forming = {track.latest};
  track.runs = 1;
  track.slow_since = 0;
  track.last_good = time;
}

}  // namespace cudasmoke::fleet
