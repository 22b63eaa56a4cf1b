#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "client/src/measure/meter.h"
#include "client/src/measure/time_split.h"
#include "client/src/system/thread_state.h"

namespace poolwatch::internal {

/// Finds out what threads in tasks are doing at this instant. One thread uses it.
///
/// Looking, rather than reading each thread's CPU time, leaves out all that a thread does between
/// tasks: a probed pool's own spinning and its unwrapped work.
class Looker {
 public:
  /// Returns one look for each task, or for none if the kernel tells nothing. Looks are of one
  /// pool's threads, since a wait is contended if another of them shares it.
  ByState look_at(std::span<const RunningTask> tasks, TimePoint now);

  /// How many files it has read since the last call: the cost.
  std::size_t take_reads() { return std::exchange(reads_, 0); }
  SamplingFaults faults() const { return faults_; }

 private:
  struct FutexWait {
    std::uint64_t address;
    pid_t thread;
    bool as_for_a_mutex;
  };

  struct Futex {
    /// Who was last seen waiting there, and when.
    pid_t thread;
    TimePoint seen;
    /// When it was last seen to be shared. A lone waiter soon after counts too.
    TimePoint shared = {};
  };

  void add_running(const RunningTask& task, ByState& looks);
  void add_futex_waits(const std::vector<FutexWait>& waits, TimePoint now, ByState& looks);

  std::size_t reads_ = 0;
  SamplingFaults faults_;
  std::unordered_map<std::uint64_t, Futex> futexes_;
};

}  // namespace poolwatch::internal
