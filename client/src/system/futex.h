#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <optional>

namespace poolwatch::internal {

using FutexWord = std::atomic<std::uint32_t>;

inline timespec to_timespec(std::chrono::nanoseconds duration) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(duration);
  return {.tv_sec = seconds.count(), .tv_nsec = (duration - seconds).count()};
}

/// Sleeps while `word` is `expected`, until a wake or `until`. It may return for no reason.
inline void futex_wait(FutexWord& word, std::uint32_t expected,
                       std::optional<std::chrono::steady_clock::time_point> until = {}) {
  const int host_errno = errno;
  const timespec limit = until ? to_timespec(until->time_since_epoch()) : timespec{};
  ::syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, until ? &limit : nullptr,
            nullptr, FUTEX_BITSET_MATCH_ANY);
  errno = host_errno;
}

/// The kernel uses only the address, so the word may already be gone.
[[gnu::noinline]] inline void futex_wake(FutexWord* word, int most = 1) {
  ::syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, most, nullptr, nullptr, 0);
}

}  // namespace poolwatch::internal
