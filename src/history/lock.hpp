#pragma once

#include <string>

#include "process/child.hpp"
#include "process/descriptor.hpp"

namespace cudasmoke::history {

/// Waits until nobody on this machine holds `name`, and holds it while the descriptor lives. The
/// descriptor is empty if `patience` ran out.
///
/// The lock is a socket's name in the abstract namespace, on which nothing listens. It needs no
/// file that all users may write, is not hidden by a private /tmp, and ends with its process.
process::Descriptor lock_node(const std::string& name, process::Seconds patience);

}  // namespace cudasmoke::history
