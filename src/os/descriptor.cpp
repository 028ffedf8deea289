#include "os/descriptor.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace cudasmoke::os {

Descriptor own(int descriptor, const char* call) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), call);
  const Descriptor original(descriptor, close);
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, 10);
  if (moved < 0) throw std::system_error(errno, std::generic_category(), "fcntl");
  return {moved, close};
}

Pipe make_pipe() {
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "pipe");
  }
  return {own(ends[0], "pipe"), own(ends[1], "pipe")};
}

Pipe make_socket_pair() {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {own(ends[0], "socketpair"), own(ends[1], "socketpair")};
}

Descriptor memory_file(const char* name, std::string_view bytes) {
  constexpr unsigned close_on_exec = 1;  // MFD_CLOEXEC; glibc has the wrapper only from 2.27.
  auto file = own(static_cast<int>(syscall(SYS_memfd_create, name, close_on_exec)), "memfd");
  if (!write_all(file.get(), bytes)) throw std::system_error(errno, std::generic_category());
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

}  // namespace cudasmoke::os
