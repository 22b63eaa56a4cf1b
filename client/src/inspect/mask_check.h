#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "client/src/system/thread_state.h"

namespace poolwatch::internal::inspect {

/// Decides whether one thread leaves SIGURG unmasked.
///
/// A thread that masks it, and unmasks it only inside ppoll or the like, would have that call fail
/// with EINTR. While in the call, and until it gets a CPU after waking, it shows the call's mask
/// and not its own. So one reading is not enough: the thread must be seen unmasked while asleep in
/// some other call, or several times while it works without sleeping.
class MaskCheck {
 public:
  enum class Verdict : std::uint8_t { undecided, unmasked, masked };

  explicit MaskCheck(pid_t thread) : thread_(thread) {}

  Verdict saw_running();
  /// `cpu_time` is from before the call was read.
  void saw_asleep(const ThreadCall& call, std::chrono::nanoseconds cpu_time);
  /// The thread may still be leaving our handler, which masks everything.
  void saw_handler();

 private:
  const pid_t thread_;
  Verdict verdict_ = Verdict::undecided;
  std::chrono::nanoseconds out_of_handler_at_{};
  // Of the last reading while it ran.
  std::optional<std::uint64_t> sleeps_;
  std::chrono::nanoseconds cpu_time_{};
  int steady_readings_ = 0;
};

}  // namespace poolwatch::internal::inspect
