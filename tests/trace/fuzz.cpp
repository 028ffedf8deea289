#include "fuzz/target.hpp"
#include "trace/tally.hpp"

void cudasmoke::fuzz::try_input(std::string_view input) {
  trace::Tally whole;
  whole.read(input);
  trace::Tally halves;
  halves.read(input.substr(0, input.size() / 2));
  halves.read(input.substr(input.size() / 2));
  const auto summary = whole.summary();
  require(summary.top_kernels.size() == halves.summary().top_kernels.size());
  require(summary.devices.empty() == summary.top_kernels.empty());
}
