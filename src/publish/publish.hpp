#pragma once

#include <string>

#include "core/record.hpp"

// The formats for dashboards and browsers. Whatever came from the machine stays text in each.
namespace cudasmoke::publish {

/// One self-contained page.
std::string html(const Record& record);
/// For node_exporter's textfile collector. docs/prometheus.md lists the metrics.
std::string prometheus(const Record& record);

}  // namespace cudasmoke::publish
