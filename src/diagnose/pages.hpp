#pragma once

#include <span>

#include "diagnose/explain.hpp"

// The tables that catalogue() joins. A new group of findings adds one table here and one entry
// there.
namespace cudasmoke::diagnose {

std::span<const Page> library_pages();
std::span<const Page> driver_pages();
/// The toolchain, frameworks and environments.
std::span<const Page> software_pages();

}  // namespace cudasmoke::diagnose
