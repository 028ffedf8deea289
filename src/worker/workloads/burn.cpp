#include "worker/workloads/burn.hpp"

#include <fmt/format.h>

#include "worker/workloads/burn_load.hpp"
#include "worker/workloads/memory_test.hpp"
#include "worker/workloads/pairs.hpp"
#include "worker/workloads/prepare.hpp"
#include "worker/workloads/product.hpp"
#include "worker/workloads/screen.hpp"

namespace cudasmoke::worker::workloads {
namespace {

/// The loads of one worker. The screen and the test of retention also have a round after each load
/// of products, while the card is hot, and end in their own turn.
class Burn {
 public:
  Burn(const MeasureJob& job, const std::function<BenchGpu&()>& connect, const Send& send)
      : job_(job), connect_(connect), send_(send) {}

  void run() {
    double shares_left = 0;
    for (const auto& id : job_.cases) shares_left += benchmark_of(id).burn;
    for (const auto& id : job_.cases) {
      const auto row = benchmark_of(id);
      const double start = clock_.seconds();
      until_ = start + (job_.burn_seconds - start) * row.burn / shares_left;
      shares_left -= row.burn;
      if (row.prepare && !between_loads(Resource::retention, &Burn::write_retained)) return;
      take_turn(id, [&] { run_load(row); });
      outcome_.duration_ns = static_cast<std::uint64_t>((clock_.seconds() - start) * 1e9);
      send_(outcome_);
      if (ends_the_burn()) return;
      if (!row.prepare || outcome_.skip) continue;
      if (!between_loads(Resource::units, &Burn::screen_briefly) ||
          !between_loads(Resource::retention, &Burn::read_retained))
        return;
    }
  }

 private:
  BenchGpu& bench() { return connect_(); }
  BurnLoad& load() {
    return loads_.try_emplace(outcome_.name, bench(), benchmark_of(outcome_.name), clock_, send_)
        .first->second;
  }
  void tell_work(const std::string& work) {
    outcome_.work = work;
    send_(StageProgress{outcome_});
  }

  void take_turn(const std::string& id, const std::function<void()>& action) {
    outcome_ = {.name = id, .device = job_.device};
    send_(StageProgress{outcome_});
    attempt(outcome_, action);
  }

  bool ends_the_burn() const {
    return (outcome_.failure && outcome_.failure->kind == FailureKind::call) ||
           outcome_.skip == SkipReason::gpu_busy;
  }

  /// Whether the burn goes on. Any lesser trouble comes again in that load's own turn.
  bool between_loads(Resource resource, void (Burn::*action)()) {
    const auto* const id =
        first_where(job_.cases, [&](auto& it) { return benchmark_of(it).resource == resource; });
    if (id == nullptr) return true;
    take_turn(*id, [&] { (this->*action)(); });
    if (ends_the_burn()) send_(outcome_);
    return !ends_the_burn();
  }

  void run_load(const Benchmark& row) {
    bench().yield_to_others(bench().timer().time_taken_by_others());
    start_seeds(bench(), row.id);
    if (row.prepare) return multiply(row);
    if (row.resource == Resource::node) return load_links();
    if (row.resource == Resource::units) return finish_screen();
    row.resource == Resource::retention ? finish_retention() : test_memory();
  }

  std::string share_text(const MemoryTest& test) {
    return fmt::format(
        "{} ({:.0f}% of the card)", size_text(test.bytes()),
        100 * static_cast<double>(test.bytes()) / static_cast<double>(bench().gpu().memory_bytes));
  }
  BurnLoad::Origin memory_origin() { return {bench().driver().name(), "cudasmoke_check"}; }

  void test_memory() {
    MemoryTest test(bench());
    tell_work(share_text(test));
    auto patterns = memory_test_patterns();
    const measure::Stopwatch watch;
    load().repeat(memory_origin(), until_, patterns.size(), [&] {
      if (load().rounds() % patterns.size() == 0) patterns = memory_test_patterns();
      const auto& pattern = patterns[load().rounds() % patterns.size()];
      test.yield_to_others();
      test.write(pattern);
      load().look();
      return Round{2 * static_cast<double>(test.bytes()), test.check(pattern)};
    });
    load().finish(memory_origin(), test.bytes() < 1024 * mebibyte);
    const auto passes = static_cast<double>(load().rounds()) / static_cast<double>(patterns.size());
    outcome_.work += fmt::format(", {:.1f} passes of {} patterns, {:.2f} s each", passes,
                                 patterns.size(), watch.seconds() / passes);
  }

  void multiply(const Benchmark& row) {
    const auto prepared = prepare(bench(), row);
    auto& product = dynamic_cast<Product&>(*prepared.workload);
    tell_work(prepared.work);
    product.enqueue();  // The first call is slow.
    const unsigned twins = product.twins_of_a_round();
    auto first = product.verify();
    load().repeat(product.origin(), until_, 1, [&] {
      product.start_round();
      product.enqueue_twins(twins);
      load().look();
      Round round{(1 + twins) * prepared.amount, std::exchange(first, {})};
      merge(round.comparison, product.take_twins());
      return round;
    });
    load().finish(product.origin(), prepared.undersized);
    send_(product.digest().value());
    outcome_.work += fmt::format(", {} products of {}, each checked bit for bit",
                                 (1 + twins) * load().rounds(), counted(load().rounds(), "pair"));
  }

  void write_retained() {
    if (retained_) return;
    start_seeds(bench(), outcome_.name);
    retained_pattern_ = random_pattern();
    // The rest is for the products, and for a job that arrives.
    retained_.emplace(bench(), 4).write(retained_pattern_);
    retained_since_ = clock_.seconds();
  }

  void read_retained() {
    write_retained();
    load().repeat(memory_origin(), 0, 1, [&] {
      load().look();
      return Round{static_cast<double>(retained_->bytes()), retained_->check(retained_pattern_)};
    });
  }

  void finish_retention() {
    read_retained();
    outcome_.work =
        fmt::format("{}, written once and read {} in {:.0f} s", share_text(retained_.value()),
                    counted(load().rounds(), "time"), clock_.seconds() - retained_since_);
    retained_.reset();
    load().finish(memory_origin());
  }

  void screen(double until, unsigned steps) {
    if (!screen_) screen_.emplace(bench());
    load().repeat(screen_->origin(), until, 1, [&] {
      load().look();
      auto comparison = screen_->run(steps);
      if (steps == Screen::all_steps && digests_.empty())
        merge(comparison, screen_->run_fixed_work(digests_));
      return Round{static_cast<double>(comparison.elements), comparison};
    });
  }

  void screen_briefly() {
    start_seeds(bench(), fmt::format("{} {}", outcome_.name, load().rounds()));
    screen(0, Screen::all_steps / 4);
  }

  void finish_screen() {
    screen(until_, Screen::all_steps);
    outcome_.work = fmt::format("{}, {}", screen_->work(), counted(load().rounds(), "time"));
    if (!load().has_been_wrong()) send_(screen_->summary());
    load().finish(screen_->origin());
    for (const auto& digest : digests_) send_(digest);
  }

  void load_links() {
    PairCopies copies(bench());
    tell_work(copies.work());
    load().repeat(copies.origin(), until_, 1, [&] {
      Round round;
      round.amount = copies.load(round.comparison);
      load().look();
      return round;
    });
    load().finish(copies.origin(), copies.bytes() < 64 * mebibyte);
    outcome_.work += ", " + counted(load().rounds(), "time");
  }

  const MeasureJob& job_;
  const std::function<BenchGpu&()>& connect_;
  const Send& send_;
  BurnClock clock_;
  double until_ = 0;  ///< when the present load is to end
  Stage outcome_;     ///< of the load whose turn it is
  std::map<std::string, BurnLoad> loads_;
  std::optional<MemoryTest> retained_;
  kernels::Pattern retained_pattern_;
  double retained_since_ = 0;
  std::optional<Screen> screen_;
  std::vector<Digest> digests_;
};

}  // namespace

void burn(const MeasureJob& job, const std::function<BenchGpu&()>& connect, const Send& send) {
  Burn(job, connect, send).run();
}

}  // namespace cudasmoke::worker::workloads
