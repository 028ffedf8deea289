#pragma once

#include <string>

#include "core/record.hpp"
#include "history/fleet.hpp"
#include "report/report.hpp"

// A record for dashboards and browsers, and a fleet in every format. Whatever came from a machine
// stays text in each.
namespace cudasmoke::publish {

/// One self-contained page.
std::string html(const Record& record);
/// For node_exporter's textfile collector. docs/prometheus.md lists the metrics.
std::string prometheus(const Record& record);

std::string html(const history::Fleet& fleet);
std::string prometheus(const history::Fleet& fleet);
std::string fleet_text(const history::Fleet& fleet, const report::Style& style);
/// Only the slow figures, unless `every_figure`: a large fleet has millions.
std::string fleet_json(const history::Fleet& fleet, bool every_figure);

}  // namespace cudasmoke::publish
