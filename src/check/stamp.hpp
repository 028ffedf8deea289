#pragma once

#include <unistd.h>

#include <array>
#include <ctime>

#include "core/record.hpp"

namespace cudasmoke::check {

/// Fills in this host's name, the time and our version.
inline void stamp(Record& record) {
  std::array<char, 256> text{};
  gethostname(text.data(), text.size() - 1);
  record.host = text.data();
  const auto now = std::time(nullptr);
  std::tm utc{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
  record.time = text.data();
  record.version = CUDASMOKE_VERSION;
}

}  // namespace cudasmoke::check
