#pragma once

namespace cudasmoke {

struct Workplace {
  int pid = 0;
};

}  // namespace cudasmoke
