#pragma once

#include <cstddef>
#include <cstdint>

namespace poolwatch {

/// A pool at one moment. At rest, submitted == completed + rejected.
struct Stats {
  std::size_t threads = 0;
  /// Threads that have a task.
  std::size_t active = 0;
  std::size_t queued = 0;
  /// Tasks that have run for longer than `stuck_after`, and still do.
  std::size_t stuck = 0;

  /// Every task that was offered, taken or not.
  std::uint64_t submitted = 0;
  /// Tasks that a worker ran to their end, failed ones included.
  std::uint64_t completed = 0;
  std::uint64_t failed = 0;
  /// Tasks that no worker ran, for whatever RejectReason.
  std::uint64_t rejected = 0;
  std::uint64_t thread_start_failures = 0;
};

}  // namespace poolwatch
