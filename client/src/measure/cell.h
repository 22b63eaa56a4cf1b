#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "client/src/measure/bucket_finder.h"
#include "client/src/measure/published.h"
#include "client/src/measure/running_tag.h"
#include "client/src/measure/tag_tally.h"
#include "client/src/system/cache.h"
#include "client/src/system/clock.h"
#include "client/src/system/lock.h"
#include "proto/buckets.h"

namespace poolwatch::internal {

/// One phase of tasks, their wait or their run. Its count is the sum of its buckets, so that no
/// reader can see the two disagree.
struct PhaseCell {
  void observe(Ticks ticks, Ticks objective) {
    buckets[finder.find(ticks)].add(1);
    // In seconds: a deep queue's waits, in ticks, would overflow 64 bits within days.
    sum_seconds.add(Clock::seconds(ticks));
    if (ticks > objective) [[unlikely]] {
      slow.add(1);
    }
  }

  BucketFinder finder;
  Published<double> sum_seconds;
  Published<std::uint64_t> slow;
  std::array<Published<std::uint64_t>, contract::buckets::kCount> buckets;
};

/// What the sampler last read of a thread. Only the sampler touches it.
struct SamplerNotes {
  double busy_seconds = 0;
  std::uint64_t on_cpu_ns = 0;
  std::uint64_t waiting_for_cpu_ns = 0;
  /// Of the time that the thread wanted a CPU.
  double on_cpu_share = 1;
};

/// What one thread has measured for one pool. Only that thread writes it, after every task, so a
/// task shares no cache line with another thread's and a hung worker hides nothing.
struct alignas(kCacheLine) Cell {
  /// The kernel's id of the thread; 0 until it is running.
  Published<pid_t> thread_id;
  /// When the task in progress began; 0 between tasks.
  Published<Ticks> running_since;
  Published<std::uint64_t> ok;
  Published<std::uint64_t> failed;
  /// Run time of tasks inside another task of the same pool, which was busy time already.
  Published<double> nested_seconds;

  // A Probe's queue is only seen through these.
  Published<std::uint64_t> wrapped;
  Published<std::uint64_t> unwrapped;
  Published<std::uint64_t> entered;

  /// The thread has ended, and will write no more.
  Published<bool> abandoned;

  PhaseCell wait;
  PhaseCell run;

  SamplerNotes sampler_notes;

  RunningTag tag;

  /// Guards what follows against the reporter. The cell's own thread reads it without.
  Lock lock;
  std::unique_ptr<TagTally> tags;
  std::map<std::string, std::uint64_t> retained_bytes;
};

}  // namespace poolwatch::internal
