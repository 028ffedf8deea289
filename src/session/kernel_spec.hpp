#pragma once

#include "core/session.hpp"
#include "session/proc.hpp"

namespace cudasmoke::session {

/// Fills in the name and the kernel.json of a running Jupyter kernel. `server` may be null.
void find_kernel_spec(host::Files& files, const Process& kernel, const Process* server,
                      Launcher& launcher);

}  // namespace cudasmoke::session
