#include "base/spelling.hpp"

namespace cudasmoke {
namespace {

/// Letters added, dropped, changed, or swapped with the next.
std::size_t slips_between(std::string_view one, std::string_view other) {
  std::vector slips(one.size() + 1, std::vector<std::size_t>(other.size() + 1));
  for (std::size_t i = 0; i <= one.size(); ++i) {
    for (std::size_t j = 0; j <= other.size(); ++j) {
      auto& least = slips[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1,
                        slips[i - 1][j - 1] + (one[i - 1] == other[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
        least = std::min(least, slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

}  // namespace

std::string likely_meant(std::string_view typed, const Strings& known) {
  constexpr std::size_t longest_word = 64;
  const auto word = trim(lower(typed.substr(0, longest_word)), "-");
  const auto allowed = std::min<std::size_t>(word.size() / 3, 3);
  std::string best;
  std::size_t fewest = allowed + 1;
  for (const auto& candidate : known) {
    const auto bare = trim(candidate, "-");
    const bool is_part = word.size() >= 3 && (bare.starts_with(word) || word.starts_with(bare));
    const auto slips = std::min(slips_between(word, bare), is_part ? allowed : longest_word);
    if (slips >= fewest) continue;
    fewest = slips;
    best = candidate;
  }
  return best;
}

std::string suggestion(std::string_view typed, const Strings& known, const std::string& otherwise) {
  const auto meant = likely_meant(typed, known);
  return "; " + (meant.empty() ? otherwise : "did you mean " + meant + "?");
}

}  // namespace cudasmoke
