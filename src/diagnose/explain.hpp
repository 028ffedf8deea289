#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace cudasmoke::diagnose {

/// What `cudasmoke explain CODE` shows.
struct Page {
  std::string_view code;
  std::string_view title;
  std::string_view text;  ///< paragraphs, apart by a blank line, not wrapped
};

const std::vector<Page>& catalogue();
const Page* page_for(std::string_view code);

struct Suspect {
  const Page* page = nullptr;
  std::string line;  ///< the line of the log that points to it
  int weight = 0;    ///< of that line, as in LogPattern::suspects
};

struct Reading {
  std::vector<Suspect> suspects;  ///< likeliest first
  Strings libraries;              ///< sonames of NVIDIA libraries that the log failed to load
  Strings harmless;               ///< lines that look alarming and mean nothing
};

/// Reads a pasted error or a whole log.
Reading read_log(std::string_view log);

}  // namespace cudasmoke::diagnose
