#pragma once

#include <span>

#include "check/check.hpp"
#include "diagnose/explain.hpp"
#include "report/report.hpp"

namespace cudasmoke::trace {

/// Runs the command under the tracer. A problem means that it cannot be run.
Result<Record> run(const check::Options& options, const Strings& command);

/// Replaces the stages, findings and verdict of a trace's record with what follows from the trace.
void conclude(Record& record);

std::span<const diagnose::Page> pages();

std::string text(const Record& record, const report::Style& style);

}  // namespace cudasmoke::trace
