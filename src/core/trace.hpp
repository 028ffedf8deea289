#pragma once

namespace cudasmoke {

struct Trace {
  int status = 0;
};

}  // namespace cudasmoke
