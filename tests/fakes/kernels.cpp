// What the benchmarks' kernels do, on the CPU.
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "card.hpp"
#include "kernels/conv5x5.hpp"
#include "kernels/numbers.hpp"
#include "kernels/screen.hpp"
#include "kernels/timing.hpp"

namespace fake {
namespace {

using namespace cudasmoke::kernels;
using Word = std::uint32_t;

struct Launch {
  std::size_t blocks;
  std::size_t threads;
  void** arguments;

  template <class T>
  T get(int index) const {
    return *static_cast<T*>(arguments[index]);
  }
  std::size_t words() const { return blocks * tile_bytes / sizeof(Word); }
};

void move_bytes(std::size_t bytes) {
  work_for(static_cast<double>(bytes) / memory_bytes_per_second);
}

void note(Tally& tally, const Word* place, Word expected) {
  if (*place == expected || tally.wrong++ >= Tally::room) return;
  tally.examples[tally.wrong - 1] = {reinterpret_cast<std::uint64_t>(place), expected, *place};
}

Tally differences(const Word* data, std::size_t first, std::size_t quads, const Pattern& pattern,
                  Tally tally = {}) {
  for (auto i = first; i < first + quads; ++i) {
    const auto [x, y, z, w] = quad_at(pattern, i);
    const Word* place = data + 4 * i;
    for (const Word expected : {x, y, z, w}) note(tally, place++, expected);
  }
  tally.checked += 4 * quads;
  return tally;
}

void write(const Launch& launch) {
  const auto quads = launch.blocks * launch.threads;
  for (std::size_t i = 0; i < quads; ++i)
    launch.get<Quad*>(0)[i] = quad_at(launch.get<Pattern>(1), i);
  move_bytes(quads * sizeof(Quad));
}

void copy(const Launch& launch) {
  const auto bytes = launch.blocks * launch.threads * sizeof(Quad);
  std::memcpy(launch.get<void*>(1), launch.get<void*>(0), bytes);
  move_bytes(2 * bytes);
}

void read(const Launch& launch) {
  const auto tiles = launch.get<unsigned>(1);
  auto* const any_wrong = launch.get<unsigned*>(3);
  for (std::size_t block = 0; block < launch.blocks; ++block) {
    any_wrong[block] = block >= tiles ? any_wrong[block - tiles]
                                      : differences(launch.get<Word*>(0), block * tile_quads,
                                                    tile_quads, {.seed = launch.get<Word>(2)})
                                                .wrong != 0;
  }
  move_bytes(launch.blocks * tile_bytes);
}

void check(const Launch& launch) {
  auto& tally = *launch.get<Tally*>(2);
  tally = differences(launch.get<Word*>(0), 0, launch.blocks * tile_quads, launch.get<Pattern>(1),
                      tally);
}

void checksum(const Launch& launch) {
  auto& sum = launch.get<Tally*>(3)->checksums[launch.get<unsigned>(2)];
  for (Word i = 0; i < launch.blocks * tile_quads; ++i)
    sum += checksum_of(launch.get<Quad*>(0)[i], launch.get<Arrangement>(1)(i));
}

void compare(const Launch& launch) {
  const auto twin = launch.get<Twin>(2);
  const auto slot = launch.get<unsigned>(3);
  auto& tally = *launch.get<Tally*>(4);
  tally.checked += twin.elements;
  if (slot != 0 && tally.checksums[slot] == tally.checksums[0]) return;
  const auto element = [&](int argument, std::size_t index) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, launch.get<char*>(argument) + index * twin.format.bytes(),
                twin.format.bytes());
    return bits;
  };
  for (Word i = 0; i < twin.elements; ++i) {
    const WrongWord word{i, element(1, i), element(0, twin.arrangement(i))};
    if (!twin.agree(word.expected, word.found) && tally.wrong++ == 0) tally.examples[0] = word;
  }
}

/// It takes the table's word for what is right. Multiprocessor 0 is the one that writes it.
void screen_units(const Launch& launch) {
  const auto task = launch.get<screen::Task>(0);
  const std::size_t entries = std::size_t{task.steps} * screen::lanes;
  const bool is_in_unit = setting("faulty_unit", 2) == static_cast<int>(task.unit);
  const int faulty = is_in_unit ? setting("faulty_sm", -1) : -1;
  if (task.writes) {
    std::iota(task.table, task.table + entries,
              std::uint64_t{task.seed} + setting("approximates", 0));
    if (faulty == 0) task.table[1] ^= 4U;
    return;
  }
  const auto digest = screen::threads / screen::lanes *
                      std::accumulate(task.table, task.table + entries, std::uint64_t{0});
  const bool has_writer =
      task.unit == screen::Unit::special_functions || task.unit == screen::Unit::tensor_cores;
  for (unsigned block = 0; block < launch.blocks; ++block) {
    const int own = static_cast<int>(block) % setting("working_sms", multiprocessors);
    const bool differs = faulty == 0 && has_writer ? own != 0 : own == faulty;
    task.reports[block] = {digest,
                           is_in_unit && own == setting("slow_sm", -1) ? 2000U : 1000U,
                           static_cast<unsigned>(own),
                           differs ? 3U : 0U,
                           1,
                           33,
                           task.table[1] ^ 4U};
  }
}

void find_poison(const Launch& launch) {
  auto& tally = *launch.get<Tally*>(4);
  for (std::size_t i = 0; i < launch.words(); ++i) {
    const Word* const place = launch.get<Word*>(0) + i;
    const auto full = [&](Word mask) { return mask != 0 && (*place & mask) == mask; };
    if (full(launch.get<Word>(i % 2 == 0 ? 1 : 2)) || full(launch.get<Word>(3)))
      note(tally, place, 0);
  }
  tally.checked += launch.words();
}

void fill(const Launch& launch) {
  const auto format = launch.get<Format>(1);
  for (std::size_t i = 0; i < launch.blocks * launch.threads * 8 / format.bytes(); ++i) {
    const auto bits =
        random_bits(format, launch.get<std::uint64_t>(2),
                    launch.get<Arrangement>(3)(static_cast<Word>(i)), launch.get<Signs>(4));
    std::memcpy(launch.get<char*>(0) + i * format.bytes(), &bits, format.bytes());
  }
}

template <class T>
void multiply_add(const Launch& launch) {
  const auto steps = launch.get<unsigned>(2) * fma_steps_per_round;
  static const auto sums = [&] {
    std::array<T, fma_distinct_threads> each{};
    for (unsigned i = 0; i < each.size() * fma_chains; ++i) {
      auto value = static_cast<T>(fma_start(i / fma_chains, i % fma_chains));
      for (unsigned step = 0; step < steps; ++step)
        value = std::fma(value, launch.get<T>(1), static_cast<T>(fma_addend));
      each[i / fma_chains] += value;
    }
    return each;
  }();
  const auto threads = launch.blocks * launch.threads;
  for (std::size_t i = 0; i < threads; ++i) launch.get<T*>(0)[i] = sums[i % sums.size()];
  const double lanes = setting("lanes", 128) * 4.0 / sizeof(T);
  work_for(static_cast<double>(threads) * steps * fma_chains /
           (0.98 * lanes * multiprocessors * 1e3 * clock_khz));
}

void convolve(const Launch& launch) {
  using namespace cudasmoke::conv5x5;
  for (int i = 0; i < outputs; ++i) {
    const int pixel = i / channels;
    const int corner =
        (pixel / output_side / output_side * input_side + pixel / output_side % output_side) *
            input_side +
        pixel % output_side;
    float sum = 0;
    for (int tap = 0; tap < taps; ++tap) {
      sum += launch.get<float*>(0)[corner + tap / filter_side * input_side + tap % filter_side] *
             launch.get<float*>(1)[tap * channels + i % channels];
    }
    launch.get<float*>(2)[i] = sum;
  }
  work_for(1e-3);
}

void store(const Launch& launch) {
  *launch.get<unsigned*>(0) = launch.get<unsigned>(1);
  work_for(2e-6);
}

void wait(const Launch& launch) {
  const auto duration = launch.get<std::uint64_t>(0);
  *launch.get<Watch*>(1) = {duration, duration * setting("taken", 0) / 100};
  gpu_time() += static_cast<double>(duration) / 1e9;
}

void stamp(const Launch& launch) {
  *launch.get<Stamp*>(0) = {static_cast<std::uint64_t>(gpu_time() * 1e3 * clock_khz * speed()),
                            static_cast<std::uint64_t>(gpu_time() * 1e9)};
}

struct Emulation {
  void (*run)(const Launch&);
  int output;  ///< the argument that points to it
};

const std::map<std::string, Emulation> table{{"cudasmoke_write", {write, 0}},
                                             {"cudasmoke_copy", {copy, 1}},
                                             {"cudasmoke_read", {read, 3}},
                                             {"cudasmoke_check", {check, 2}},
                                             {"cudasmoke_checksum", {checksum, 3}},
                                             {"cudasmoke_compare", {compare, 4}},
                                             {"cudasmoke_screen", {screen_units, 0}},
                                             {"cudasmoke_find_poison", {find_poison, 4}},
                                             {"cudasmoke_fill", {fill, 0}},
                                             {"cudasmoke_fma_fp32", {multiply_add<float>, 0}},
                                             {"cudasmoke_fma_fp64", {multiply_add<double>, 0}},
                                             {"cudasmoke_conv5x5", {convolve, 2}},
                                             {"cudasmoke_store", {store, 0}},
                                             {"cudasmoke_wait", {wait, 1}},
                                             {"cudasmoke_stamp", {stamp, 0}}};

}  // namespace

bool run_kernel(const std::string& name, std::size_t blocks, std::size_t threads,
                void** arguments) {
  const auto found = table.find(name);
  if (found == table.end()) return false;
  const Launch launch{blocks, threads, arguments};
  const auto kind = fault(name);
  if (kind != "idle") found->second.run(launch);
  if (kind == "wrong") *launch.get<Word*>(found->second.output) ^= 1U << 5U;
  return true;
}

}  // namespace fake
