#pragma once

#include <map>
#include <string>

#include "core/text.hpp"

namespace cudasmoke {

using Environment = std::map<std::string, std::string>;

inline constexpr const char* library_path_variable = "LD_LIBRARY_PATH";

/// The variable's value; empty when it is not set.
std::string variable(const Environment& environment, const std::string& name);

/// The entries of LD_LIBRARY_PATH as the loader splits them. An empty entry means ".".
Strings library_path(const Environment& environment);
void set_library_path(Environment& environment, const Strings& entries);

/// The variables that a record may hold. People paste records into bug reports, so this is a list
/// of exact names: a prefix such as NVIDIA_ would let NVIDIA_API_KEY through.
Environment recordable(const Environment& environment);

}  // namespace cudasmoke
