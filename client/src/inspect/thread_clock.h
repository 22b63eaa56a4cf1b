#pragma once

#include <sys/types.h>

#include <chrono>
#include <ctime>
#include <optional>

namespace poolwatch::internal::inspect {

/// What pthread_getcpuclockid() gives, but from the kernel's id, which is safe to use after the
/// thread has ended. 0 is the calling thread.
inline clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned kSchedulerTimeOfOneThread = 6;
  return static_cast<clockid_t>((~static_cast<unsigned>(thread) << 3) | kSchedulerTimeOfOneThread);
}

/// Exact also while the thread runs, so two equal readings prove that it did not.
inline std::optional<std::chrono::nanoseconds> cpu_time_of(pid_t thread) {
  timespec time{};
  if (::clock_gettime(cpu_clock_of(thread), &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace poolwatch::internal::inspect
