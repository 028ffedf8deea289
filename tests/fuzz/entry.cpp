#include "target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cudasmoke::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
