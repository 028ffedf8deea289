#pragma once

#include <span>

#include "core/record.hpp"
#include "diagnose/explain.hpp"

namespace cudasmoke::judge {

/// Rates the record's metrics against their peaks and each other, adds the findings that follow
/// from them and from the load, and lowers the verdict to match. Call it once, after
/// `diagnose::conclude`. A record of the check alone stays as it is.
void conclude(Record& record);

/// The pages for the codes that only `bench` and `burn` report.
std::span<const diagnose::Page> pages();
const diagnose::Page* page_for(std::string_view code);

}  // namespace cudasmoke::judge
