#pragma once

#include <string>

#include "core/handle.hpp"

namespace cudasmoke::process {

/// A new folder that only this user can enter, removed with its contents by the handle.
Handle<std::string> temporary_folder();

}  // namespace cudasmoke::process
