#pragma once

namespace cudasmoke {

struct History {
  int runs = 0;
};

}  // namespace cudasmoke
