#pragma once

#include <chrono>
#include <cstdint>

namespace poolwatch::internal {

using Ticks = std::int64_t;
using TimePoint = std::chrono::steady_clock::time_point;

/// `duration` from now, or the end of time if that is nearer.
inline TimePoint time_after(std::chrono::nanoseconds duration) {
  const TimePoint now = std::chrono::steady_clock::now();
  return duration >= TimePoint::max() - now ? TimePoint::max() : now + duration;
}

/// What tasks are timed with: the CPU's cycle counter where the kernel itself keeps time by it, and
/// steady_clock elsewhere. Two reads on different cores may be slightly out of order.
class Clock {
 public:
  /// Call before anything else here. The first call takes about two milliseconds.
  static void calibrate();

  static Ticks now() {
#if defined(__x86_64__)
    if (counts_cycles_) [[likely]] {
      return static_cast<Ticks>(__builtin_ia32_rdtsc());
    }
#endif
    return std::chrono::steady_clock::now().time_since_epoch().count();
  }

  static double seconds(Ticks ticks) { return static_cast<double>(ticks) * seconds_per_tick_; }

  static std::chrono::nanoseconds duration(Ticks ticks) {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(seconds(ticks) * 1e9));
  }

  static Ticks ticks(std::chrono::nanoseconds duration) {
    return static_cast<Ticks>(static_cast<double>(duration.count()) * ticks_per_nanosecond_);
  }

  static Ticks ticks_in(double seconds) {
    return static_cast<Ticks>(seconds * 1e9 * ticks_per_nanosecond_);
  }

  /// Lets a short time pass without touching memory. It is measured, not counted, because a pause
  /// instruction takes from 3 to 60 ns depending on the CPU.
  static void pause(std::chrono::nanoseconds duration);

 private:
  static inline bool counts_cycles_ = false;
  static inline double seconds_per_tick_ = 1e-9;
  static inline double ticks_per_nanosecond_ = 1;
};

}  // namespace poolwatch::internal
