#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::contract {

/// Appends `message` to `out` behind its length.
void append_frame(std::string& out, std::string_view message);

/// Cuts a byte stream into frames, however the bytes arrive.
class FrameReader {
 public:
  void feed(std::string_view bytes);

  /// The next whole message, valid until the next feed(). Nothing while one is incomplete, or once
  /// error() is set.
  std::optional<std::string_view> next();

  /// Why the stream cannot be read any further; empty while it can.
  const std::string& error() const { return error_; }

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::string error_;
};

}  // namespace poolwatch::contract
