#include "os/channel.hpp"

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace cudasmoke::os {

std::string frame(std::string_view message) {
  const auto size = static_cast<std::uint32_t>(message.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
}

void FrameReader::feed(std::string_view bytes) {
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_ += bytes;
}

std::optional<std::string> FrameReader::next() {
  std::uint32_t size = 0;
  if (buffer_.size() - consumed_ < sizeof size) return std::nullopt;
  std::memcpy(&size, buffer_.data() + consumed_, sizeof size);
  const auto start = consumed_ + sizeof size;
  if (buffer_.size() - start < size) return std::nullopt;
  consumed_ = start + size;
  return buffer_.substr(start, size);
}

std::optional<std::string> FrameReader::next_from(int descriptor) {
  std::array<char, 4096> bytes;
  while (true) {
    if (auto message = next()) return message;
    const auto size = TEMP_FAILURE_RETRY(read(descriptor, bytes.data(), bytes.size()));
    if (size <= 0) return std::nullopt;
    feed({bytes.data(), static_cast<std::size_t>(size)});
  }
}

}  // namespace cudasmoke::os
