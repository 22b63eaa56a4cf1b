#pragma once

#include <chrono>
#include <cstdint>

#include "client/src/system/clock.h"

namespace poolwatch::internal {

/// Says when a worker with very short tasks should fall back for a moment. Right behind a fast
/// submitter, it fetches the slots that the submitter is about to fill, and both then wait for each
/// cache line. A task that has hardly waited shows this, at no cost.
class Headway {
 public:
  /// Less than half of what waking a worker takes.
  static constexpr std::chrono::nanoseconds kPause{8000};
  /// More tasks than can come in a pause. A pool that fewer would overload makes none.
  static constexpr std::int64_t kRoomNeeded = 1024;

  /// For the very short tasks of an unbroken run, in which all are numbered from 1.
  bool is_too_short(std::uint64_t task, Ticks waited) {
    if (waited >= close_ || task < next_look_) [[likely]] {
      return false;
    }
    // Nothing gathered in the last pause: perhaps the submitter is the task before.
    const bool was_in_vain = task - paused_at_ < kWorthAPause;
    if (was_in_vain) {
      next_look_ = task + kTasksAfterAVainPause;
    } else {
      paused_at_ = task;
    }
    return !was_in_vain;
  }

 private:
  static constexpr std::uint64_t kFirstLook = 256;
  static constexpr std::uint64_t kWorthAPause = 32;
  static constexpr std::uint64_t kTasksAfterAVainPause = 16'384;

  const Ticks close_ = Clock::ticks(std::chrono::nanoseconds(1500));
  std::uint64_t paused_at_ = 0;
  std::uint64_t next_look_ = kFirstLook;
};

}  // namespace poolwatch::internal
