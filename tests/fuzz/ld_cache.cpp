#include "host/ld_cache.hpp"

#include "core/text.hpp"
#include "target.hpp"

void cudasmoke::fuzz::try_input(std::string_view input) {
  for (const auto& entry : host::parse_ld_cache(input)) {
    require(!entry.name.empty() && mentions(input, entry.path));
  }
}
