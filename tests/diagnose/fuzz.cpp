#include "core/json.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/explain.hpp"
#include "fuzz/target.hpp"

// A record that parses is diagnosed; anything else is read as a log.
void cudasmoke::fuzz::try_input(std::string_view input) {
  if (auto record = record_from_json(input)) {
    diagnose::conclude(*record);
    for (const auto& finding : record->findings)
      require(diagnose::page_for(finding.code) != nullptr);
    return;
  }
  for (const auto& suspect : diagnose::read_log(input).suspects) require(suspect.page != nullptr);
}
