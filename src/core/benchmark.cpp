#include "core/benchmark.hpp"

#include <fmt/format.h>

namespace cudasmoke {

std::string quantity(double value, const std::string& unit) {
  constexpr std::array prefixes{"n", "u", "m", "", "k", "M", "G", "T", "P"};
  std::size_t prefix = 3;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) value /= 1000;
  for (; value > 0 && value < 0.9995 && prefix > 0; --prefix) value *= 1000;
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", value, decimals, prefixes[prefix], unit);
}

}  // namespace cudasmoke
