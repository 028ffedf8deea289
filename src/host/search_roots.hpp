#pragma once

#include <string>
#include <vector>

#include "core/environment.hpp"
#include "core/record.hpp"
#include "host/files.hpp"
#include "host/search_path.hpp"

namespace cudasmoke::host {

/// Where a disk search starts. Folders are read in the order of their cost.
struct SearchRoot {
  std::string path;
  int cost = 0;
};

/// The folders that someone may have meant by the value of a path variable.
Strings near_misses(Files& files, const std::string& value, const Environment& environment);

/// `survey` holds the facts of the survey; `configured` the folders of ld.so.conf.
std::vector<SearchRoot> search_roots(Files& files, const Environment& environment,
                                     const LoaderSetup& setup, const Facts& survey,
                                     const Strings& configured);

}  // namespace cudasmoke::host
