#include "base/spelling.hpp"

#include <gtest/gtest.h>

#include <random>

namespace cudasmoke {
namespace {

TEST(Spelling, AnyOneSlipLeadsBackAndAStrangeWordNowhere) {
  const Strings known{"nightly", "report", "--duration", "library-missing"};
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const auto& meant = known[random() % known.size()];
    auto typed = meant;
    const auto place = random() % (typed.size() - 1);
    if (round % 4 == 0) typed.erase(place, 1);
    if (round % 4 == 1) typed.insert(place, "q");
    if (round % 4 == 2) typed[place] = 'q';
    if (round % 4 == 3) std::swap(typed[place], typed[place + 1]);
    EXPECT_EQ(likely_meant(typed, known), meant) << typed;
  }
  for (const auto* typed : {"", "-", "x", "train.py"}) EXPECT_EQ(likely_meant(typed, known), "");
}

}  // namespace
}  // namespace cudasmoke
