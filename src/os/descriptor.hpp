#pragma once

#include <string_view>

#include "base/handle.hpp"

namespace cudasmoke::os {

using Descriptor = Handle<int>;

/// Takes over the result of a call that opens a descriptor, and throws if the call failed. The
/// descriptor is moved above the low numbers that a child's are copied onto.
Descriptor own(int descriptor, const char* call);

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe();
/// Like a pipe, but its reader can also answer.
Pipe make_socket_pair();

/// A file that no folder holds. `name` shows in the memory map of a process that maps it.
Descriptor memory_file(const char* name, std::string_view bytes);

/// Returns false, with errno set, if not all of `bytes` could be written.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace cudasmoke::os
