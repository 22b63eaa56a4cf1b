#pragma once

#include <string>
#include <string_view>

#include "examples/pipeline/frame.h"
#include "examples/pipeline/loopback.h"

namespace pipeline {

/// One connection to a Receiver. A failure to send throws std::system_error.
class Producer {
 public:
  Producer(std::uint16_t port, std::uint64_t id) : socket_(connect_to(port)), id_(id) {}

  /// Gathers messages, and writes them when there are enough.
  void send(std::uint64_t sequence, std::string_view body, bool urgent = false);
  void flush();

  /// Flushes and waits. False if the connection ends first: reconnect, and send again from
  /// acknowledged() + 1.
  [[nodiscard]] bool await_acknowledgement(std::uint64_t sequence);
  Acknowledgement acknowledged() const { return acknowledged_; }

 private:
  UniqueFd socket_;
  std::uint64_t id_;
  std::string unsent_;
  Acknowledgement acknowledged_ = 0;
};

}  // namespace pipeline
