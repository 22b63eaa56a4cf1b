#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

#include "client/src/measure/totals.h"

namespace poolwatch::internal {

inline Load higher_of(Load a, Load b) {
  return {std::max(a.active, b.active), std::max(a.queued, b.queued)};
}

/// The highest load of the last minute, to the second.
class PeakWindow {
 public:
  void record(TimePoint now, Load peak) {
    const std::int64_t second = second_of(now);
    Second& slot = seconds_[second % seconds_.size()];
    slot = {second, slot.second == second ? higher_of(slot.peak, peak) : peak};
  }

  Load peak(TimePoint now) const {
    Load highest;
    for (const Second& slot : seconds_) {
      if (second_of(now) - slot.second <= kSeconds) highest = higher_of(highest, slot.peak);
    }
    return highest;
  }

 private:
  static constexpr std::int64_t kSeconds = 60;

  struct Second {
    std::int64_t second = 0;
    Load peak;
  };

  static std::int64_t second_of(TimePoint time) {
    return std::chrono::duration_cast<std::chrono::seconds>(time.time_since_epoch()).count();
  }

  std::array<Second, kSeconds + 1> seconds_{};
};

}  // namespace poolwatch::internal
