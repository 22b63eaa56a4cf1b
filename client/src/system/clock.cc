#include "client/src/system/clock.h"

#include <limits>
#include <mutex>
#include <thread>

#include "client/src/system/read_file.h"

namespace poolwatch::internal {
namespace {

struct ClockPair {
  Ticks ticks = 0;
  TimePoint time;
};

/// Both clocks at one instant: of several tries, the one that was disturbed least.
ClockPair read_both_clocks() {
  ClockPair best;
  Ticks narrowest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 32; ++attempt) {
    const Ticks before = Clock::now();
    const TimePoint time = std::chrono::steady_clock::now();
    const Ticks width = Clock::now() - before;
    if (width >= 0 && width < narrowest) {
      narrowest = width;
      best = {before + width / 2, time};
    }
  }
  return best;
}

}  // namespace

void Clock::calibrate() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") != "tsc\n") {
      return;
    }
    counts_cycles_ = true;
    // Each end is good to some 20 ns, so the rate is good to about 20 parts in a million.
    const ClockPair first = read_both_clocks();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const ClockPair last = read_both_clocks();
    ticks_per_nanosecond_ = static_cast<double>(last.ticks - first.ticks) /
                            static_cast<double>((last.time - first.time).count());
    seconds_per_tick_ = 1e-9 / ticks_per_nanosecond_;
  });
}

void Clock::pause(std::chrono::nanoseconds duration) {
  const Ticks start = now();
  // Unsigned, so that a clock that steps back ends the pause too.
  while (static_cast<std::uint64_t>(now() - start) < static_cast<std::uint64_t>(ticks(duration))) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace poolwatch::internal
