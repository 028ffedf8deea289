#pragma once

#include <span>

#include "core/record.hpp"
#include "diagnose/explain.hpp"

namespace cudasmoke::history {

/// Call it once, after `judge::conclude`.
void conclude(Record& record);

std::span<const diagnose::Page> pages();

}  // namespace cudasmoke::history
