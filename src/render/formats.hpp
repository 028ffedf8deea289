#pragma once

#include <string>
#include <string_view>

#include "render/render.hpp"

namespace cudasmoke::render {

template <class Answer>
using Renderer = std::string (*)(const Answer&, const Style&);

/// A value of --format, with a renderer for each kind of answer that it can hold.
struct Format {
  const char* name;
  const char* extensions = "";  ///< of files that are expected to hold it
  bool for_terminal = false;
  Renderer<Record> record = nullptr;
  Renderer<Record> devices = nullptr;    ///< null: as any record
  Renderer<Record> libraries = nullptr;  ///< likewise
  Renderer<cudasmoke::fleet::Night> stored =
      nullptr;  ///< what follows the record of `nightly`, if anything
  Renderer<Record> trace = nullptr;
  Renderer<cudasmoke::fleet::Fleet> fleet = nullptr;
  Renderer<cudasmoke::fleet::Diff> diff = nullptr;
  Renderer<cudasmoke::compat::Answer> compat = nullptr;
  Renderer<rules::PossibleCauses> causes = nullptr;
  Renderer<Strings> repair = nullptr;
  Renderer<cudasmoke::fleet::Accepted> accepted = nullptr;
  Renderer<std::vector<Benchmark>> cases = nullptr;
};

Strings format_names();
/// The default format, for a name that is not one of `format_names`.
const Format& format_named(std::string_view name);

/// The one that a file of this name is expected to hold; null for any other name.
const Format* format_for_file(std::string_view path);

}  // namespace cudasmoke::render
