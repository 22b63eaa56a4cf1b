#include "proto/framing.h"

#include <arpa/inet.h>

#include <cstdint>
#include <cstring>

#include "proto/limits.h"

namespace poolwatch::contract {

void append_frame(std::string& out, std::string_view message) {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(message.size()));
  out.append(reinterpret_cast<const char*>(&length), sizeof length).append(message);
}

void FrameReader::feed(std::string_view bytes) {
  if (!error_.empty()) return;
  buffer_.erase(0, consumed_).append(bytes);
  consumed_ = 0;
}

std::optional<std::string_view> FrameReader::next() {
  const std::string_view unread = std::string_view(buffer_).substr(consumed_);
  std::uint32_t length = 0;
  if (unread.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, unread.data(), sizeof length);
  length = ntohl(length);
  if (length > kMaxFrameBytes) {
    error_ = "a frame of " + std::to_string(length) + " bytes is above the limit of " +
             std::to_string(kMaxFrameBytes);
    return std::nullopt;
  }
  if (unread.size() - sizeof length < length) return std::nullopt;
  consumed_ += sizeof length + length;
  return unread.substr(sizeof length, length);
}

}  // namespace poolwatch::contract
