#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "client/src/system/futex.h"

namespace poolwatch::internal {

/// A worker as the Crew sees it.
struct Seat {
  enum class State : std::uint8_t { unborn, starting, summoned, looking, busy, aside, idle };

  State state = State::unborn;
  /// Rung, that is set to 1, to end the worker's sleep.
  FutexWord bell{0};
};

/// Who works, who sleeps, and when a thread starts or ends. It only keeps the books and decides:
/// the pool calls it under its lock, and does the waking and starting.
///
/// 1. A worker becomes idle only under the lock, having found the queue empty there. A task is
///    pushed under the same lock, and summon() follows. So no wake-up is lost, and no fence is
///    needed.
/// 2. At most one worker is on its way at a time, woken or new. Once it has a task it summons the
///    next, if work remains. That keeps a burst of short tasks from waking everybody, yet no task
///    waits while a worker is idle or may start. Only while tasks take longer than a wake-up does
///    each wake a sleeper of its own, so that a burst of those does not wait for the chain.
/// 3. A new thread passes the summons on before it runs its start hook, which may be slow.
/// 4. The worker that slept last is woken first, so that under light load the rest reach
///    keep_alive.
class Crew {
 public:
  struct Limits {
    std::int64_t core = 0;
    std::int64_t max = 0;
    /// Tasks that may wait before a thread beyond core starts.
    std::int64_t grow_threshold = 0;
  };

  struct Summons {
    Seat* wake = nullptr;
    bool start = false;
  };

  void set_limits(Limits limits) { limits_ = limits; }
  /// While the system refuses new threads, none is counted on or asked for.
  void set_can_start(bool can_start) { can_start_ = can_start; }
  bool can_start() const { return can_start_; }
  void set_tasks_are_long(bool are_long) { tasks_are_long_ = are_long; }

  std::int64_t threads() const { return threads_; }
  std::int64_t busy() const { return busy_; }
  /// Threads that are not about to end.
  std::int64_t staying() const { return std::min(threads_, limits_.max); }
  /// Threads that will take a task without another having to end.
  std::int64_t free() const { return std::max<std::int64_t>(staying() - busy_, 0); }
  bool has_surplus() const { return threads_ > limits_.max; }
  bool above_core() const { return threads_ > limits_.core; }

  /// Of `depth` queued tasks, those for which no worker is free or allowed to start.
  std::int64_t waiting(std::int64_t depth) const;

  /// The least depth at which waiting() is `count`, which is above 0.
  std::int64_t depth_with_waiting(std::int64_t count) const;

  /// Whether summon() might do anything; it is cheap, and mostly false in a busy pool.
  bool may_summon() const {
    return idle_.empty() ? summoned_ == 0 && may_grow() : summoned_ == 0 || tasks_are_long_;
  }
  /// Whether it would, for this depth.
  bool wants(std::int64_t depth) const;
  /// Call when wants(). After `start`, call started() if the thread could be created.
  Summons summon();

  /// May throw std::bad_alloc; after it, nothing here does for one more worker.
  void reserve_seat() { idle_.reserve(std::bit_ceil(static_cast<std::size_t>(threads_) + 1)); }

  // A worker's life. After arrive() it is looking, and must work(), rest() or leave().
  void started(Seat& seat);
  void born(Seat& seat);
  void arrive(Seat& seat);
  void work(Seat& seat);
  /// From busy: free for admission, but not to be summoned, since it may be a while.
  void step_aside(Seat& seat);
  void rest(Seat& seat);
  void leave(Seat& seat);

  /// For waking them all to look at new settings. They stay idle until they arrive().
  const std::vector<Seat*>& idle() const { return idle_; }

 private:
  bool may_grow() const { return can_start_ && threads_ < limits_.max; }
  /// A pool with work has one thread, even if core is 0.
  std::int64_t eager_threads() const { return std::max<std::int64_t>(limits_.core, 1); }

  /// Workers that are on their way.
  std::int32_t summoned_ = 0;
  bool can_start_ = true;
  bool tasks_are_long_ = false;
  std::int64_t threads_ = 0;
  std::int64_t busy_ = 0;
  std::int64_t starting_ = 0;
  Limits limits_;
  std::vector<Seat*> idle_;
};

}  // namespace poolwatch::internal
