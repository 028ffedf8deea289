#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cudasmoke::os {

/// A worker's messages pass here both ways, apart from whatever the libraries print.
inline constexpr int channel_descriptor = 3;

/// `message` with its length in front.
std::string frame(std::string_view message);

/// Cuts a stream of bytes back into messages.
class FrameReader {
 public:
  void feed(std::string_view bytes);
  /// The next whole message, if one has arrived.
  std::optional<std::string> next();
  /// Waits for one; nothing once the other end has closed.
  std::optional<std::string> next_from(int descriptor);

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace cudasmoke::os
