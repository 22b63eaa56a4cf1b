#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "client/src/system/clock.h"
#include "client/src/system/futex.h"

namespace poolwatch::internal {

/// A condition variable for any lock, whose time limits are on the monotonic clock.
///
/// std::condition_variable's are only if libstdc++ was configured for a recent glibc, which
/// conda-forge's is not. There it waits by the wall clock, and spins on TimePoint::max().
class Condition {
 public:
  /// It may return for no reason.
  template <typename Locked>
  void wait_until(Locked& lock, TimePoint until) {
    // Both under the lock, so whoever then changes the state finds a waiter, and moves the word on.
    ++waiters_;
    const std::uint32_t seen = notices_.load();
    lock.unlock();
    futex_wait(notices_, seen, until == TimePoint::max() ? std::nullopt : std::optional(until));
    --waiters_;
    lock.lock();
  }

  /// Returns what `is_met` gave last.
  template <typename Locked, typename Predicate>
  bool wait_until(Locked& lock, TimePoint until, Predicate is_met) {
    while (!is_met()) {
      if (std::chrono::steady_clock::now() >= until) return false;
      wait_until(lock, until);
    }
    return true;
  }

  template <typename Locked, typename Predicate>
  void wait(Locked& lock, Predicate is_met) {
    wait_until(lock, TimePoint::max(), is_met);
  }

  void notify_one() { notify(1); }
  void notify_all() { notify(std::numeric_limits<int>::max()); }

 private:
  void notify(int most) {
    if (waiters_.load() == 0) return;
    ++notices_;
    futex_wake(&notices_, most);
  }

  FutexWord notices_{0};
  std::atomic<std::uint32_t> waiters_{0};
};

}  // namespace poolwatch::internal
