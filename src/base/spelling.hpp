#pragma once

#include "base/text.hpp"

namespace cudasmoke {

/// The known word that `typed` is most likely a slip for, or the start of; empty if there is none.
std::string likely_meant(std::string_view typed, const Strings& known);

/// "; did you mean X?" to end a complaint with, or else "; " and `otherwise`.
std::string suggestion(std::string_view typed, const Strings& known, const std::string& otherwise);

}  // namespace cudasmoke
