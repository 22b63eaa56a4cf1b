#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>

namespace examples {

/// Takes SIGTERM and SIGINT as events. Threads that start later inherit the blocked signals.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  void wait() const {
    int signal = 0;
    sigwait(&signals_, &signal);
  }

  bool arrive_within(std::chrono::duration<double> time) const {
    using namespace std::chrono_literals;
    const auto nanos = std::chrono::duration_cast<std::chrono::nanoseconds>(std::max(time, {}));
    const timespec limit{nanos / 1s, (nanos % 1s).count()};
    return sigtimedwait(&signals_, nullptr, &limit) > 0;
  }

 private:
  sigset_t signals_{};
};

}  // namespace examples
