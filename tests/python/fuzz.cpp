#include "core/text.hpp"
#include "fuzz/target.hpp"
#include "host/python_parsers.hpp"

void cudasmoke::fuzz::try_input(std::string_view input) {
  require(mentions(input, host::parse_literal(input, "cuda")));
  for (const auto& requirement : host::parse_requirements(input)) {
    require(mentions(requirement.text, host::parse_lower_bound(requirement.text).text()));
  }
  for (const auto& file : host::parse_recorded_libraries(input))
    require(mentions(input, file.path));
  require(host::parse_cuda_tag(input).size() <= 2);
}
