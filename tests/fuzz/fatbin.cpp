#include "host/fatbin.hpp"

#include "target.hpp"

void cudasmoke::fuzz::try_input(std::string_view input) {
  auto bytes = host::Bytes::of(input);
  for (const auto& code : host::read_fatbins(bytes, {0, input.size()})) {
    require(code.capability.major() > 0);
  }
}
