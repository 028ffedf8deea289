#pragma once

#include "check/check.hpp"

namespace cudasmoke::check {

/// Runs the stages that the options ask for on a surveyed host. The record has no findings yet.
Result<Record> examine(const Options& options, Facts surveyed);

}  // namespace cudasmoke::check
