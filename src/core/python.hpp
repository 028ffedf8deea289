#pragma once

#include <string>

namespace cudasmoke {

struct Python {
  std::string interpreter;
};

}  // namespace cudasmoke
