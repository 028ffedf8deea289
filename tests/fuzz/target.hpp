#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace cudasmoke::fuzz {

/// Each target defines this; entry.cpp hands it libFuzzer's input.
void try_input(std::string_view input);

/// Stops the run with the input saved, as a sanitizer would.
inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace cudasmoke::fuzz
