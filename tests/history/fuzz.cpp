#include "core/json.hpp"
#include "fuzz/target.hpp"
#include "history/findings.hpp"
#include "history/skim.hpp"

// What the skimmer takes is judged, and agrees with the full parser wherever that takes it too.
void cudasmoke::fuzz::try_input(std::string_view input) {
  const std::string text(input);
  if (const auto acceptance = history::skim_acceptance(text)) require(!acceptance->node.empty());
  auto skimmed = history::skim_record(text, history::Depth::past);
  if (!skimmed) return;
  history::conclude(*skimmed);
  if (auto whole = record_from_json(text)) {
    history::conclude(*whole);
    require(whole->metrics.size() == skimmed->metrics.size());
  }
}
