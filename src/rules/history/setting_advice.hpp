#pragma once

#include "record/history.hpp"

namespace cudasmoke::rules {

/// How to put right a setting of the hardware; empty for any other setting.
std::string hardware_advice(std::string_view what);

/// What to do about a slowdown that came with these changes, of which there may be none.
std::string advice_after(const std::vector<Difference>& changes);

}  // namespace cudasmoke::rules
