#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "examples/pipeline/frame.h"
#include "examples/pipeline/loopback.h"
#include "examples/pipeline/retry_filter.h"

namespace pipeline {

/// Reads every producer's socket on one thread, passes each new message on, and then acknowledges
/// it. While `take` blocks it reads nothing, and TCP holds the producers back.
class Receiver {
 public:
  Receiver(std::uint16_t port, std::function<void(Message)> take);

  std::uint16_t port() const { return port_of(listener_); }
  std::uint64_t retries_ignored() const { return retries_ignored_; }

 private:
  static constexpr std::size_t kMaxConnections = 512;
  static constexpr std::size_t kMaxProducers = 65'536;

  struct Connection {
    UniqueFd socket;
    std::string unread = {};
    std::optional<std::uint64_t> producer = {};
    /// Only the newest matters, so a producer that reads none costs no memory.
    std::optional<Acknowledgement> owed = {};
    std::string unsent = {};
  };

  void serve(const std::stop_token& stop);
  /// These two return false when the connection is over.
  bool receive(Connection& connection);
  static bool acknowledge(Connection& connection);
  /// Returns what is wrong with the header, or null.
  const char* find_fault(const Connection& connection, const Header& header);

  const UniqueFd listener_;
  const std::function<void(Message)> take_;
  std::vector<Connection> connections_;
  RetryFilter filter_{kMaxProducers};
  std::atomic<std::uint64_t> retries_ignored_{0};
  std::jthread thread_;
};

}  // namespace pipeline
