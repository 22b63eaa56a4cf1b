#pragma once

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <optional>

namespace poolwatch::internal {

/// Blocks the host's signals on this thread for a while, so that a thread started meanwhile cannot
/// take one before it has set its own mask. Faults stay deliverable, for the host's crash handler.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

/// One of the library's own threads: the reporter or the timer. It takes none of the host's
/// signals.
class ServiceThread {
 public:
  /// Whether the thread runs now. It may be called again after a failure.
  bool start(const char* name, void (*body)());

  /// For exit and dlclose, after telling the body to return. It gives up on a thread that is stuck
  /// in the host's code, rather than hang the exit.
  void join_briefly(std::chrono::milliseconds patience = std::chrono::milliseconds(500));

  static bool is_current();

 private:
  const char* name_ = nullptr;
  void (*body_)() = nullptr;
  std::optional<pthread_t> thread_;
};

}  // namespace poolwatch::internal
