#pragma once

#include <span>

#include "core/record.hpp"
#include "diagnose/explain.hpp"

namespace cudasmoke::session {

/// Adds what follows from the record's workplace, and moves each fix of a variable to where that
/// variable is set. Call it once, after `diagnose::conclude`.
void conclude(Record& record);

/// The pages of the codes that only a workplace gives.
std::span<const diagnose::Page> pages();

}  // namespace cudasmoke::session
