#pragma once

#include "core/environment.hpp"
#include "core/machine.hpp"
#include "host/account.hpp"

namespace cudasmoke::host {

System read_system(Files& files, const Environment& environment, const Account& account);
/// The release of the running kernel, as `uname -r` prints it.
std::string kernel_release(Files& files);

}  // namespace cudasmoke::host
