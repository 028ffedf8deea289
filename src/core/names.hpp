#pragma once

#include <cstddef>
#include <string>

namespace cudasmoke {

/// The record's word for an enumerator. Each enum has a `names_of` overload beside it that lists
/// the words in declaration order.
template <class Enum>
std::string word(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

}  // namespace cudasmoke
