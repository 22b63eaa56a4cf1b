#pragma once

#include "client/src/system/futex.h"

namespace poolwatch::internal {

/// A mutex for sections of a few nanoseconds. std::mutex sleeps at the first conflict, which costs
/// both threads a system call; this one backs off first, and leaves the holder its cache line.
class Lock {
 public:
  void lock() {
    if (!try_lock()) lock_contended();
  }

  bool try_lock() {
    std::uint32_t expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire,
                                          std::memory_order_relaxed);
  }

  [[gnu::always_inline]] void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kAwaited) futex_wake(&state_);
  }

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kAwaited = 2;

  void lock_contended();

  FutexWord state_{kFree};
};

}  // namespace poolwatch::internal
