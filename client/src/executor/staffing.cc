// How a Pool's workers come, sleep and go. Crew decides; this carries it out.

#include <cerrno>

#include "client/src/executor/pool.h"
#include "client/src/executor/worker.h"

namespace poolwatch::internal {

[[gnu::noinline]] FutexWord* Pool::summon() {
  // The bound first, which is free.
  if (!crew_.wants(static_cast<std::int64_t>(queue_.depth_bound())) ||
      !crew_.wants(static_cast<std::int64_t>(queue_.depth()))) {
    // One at a time, each starting the next, so that no submitter waits for them all.
    if (crew_.threads() < prestart_ && wants_prestart()) [[unlikely]] {
      start_worker();
    }
    return nullptr;
  }
  const Crew::Summons summons = crew_.summon();
  if (summons.start) {
    start_worker();
    return nullptr;
  }
  summons.wake->bell.store(1, std::memory_order_release);
  return &summons.wake->bell;
}

bool Pool::wants_prestart() {
  // The code may count on it that no hook runs before it has submitted a task.
  const bool may_surprise =
      (on_thread_start_ || on_thread_stop_) && !has_been_used() && !expects_early_threads_;
  return !may_surprise && !closed_ && crew_.can_start() && crew_.may_summon();
}

void Pool::expect_early_threads() {
  Locked lock(lock_);
  expects_early_threads_ = true;
  FutexWord* bell = summon();
  lock.unlock();
  ring(bell);
}

bool Pool::start_worker() {
  int error = ENOMEM;
  try {
    crew_.reserve_seat();
    auto worker = std::make_unique<Worker>(shared_from_this(), threads_made_ + 1);
    queue_.attach(worker->reader());
    error = thread_maker_.start(&Worker::main, worker.get());
    if (error == 0) {
      ++threads_made_;
      // The thread owns it now, and waits for the lock.
      crew_.started(worker.release()->seat());
    } else {
      queue_.detach(worker->reader());
    }
  } catch (const std::bad_alloc&) {
    error = ENOMEM;
  }
  crew_.set_can_start(error == 0);
  if (error != 0) {
    ++start_failures_;
    may_start_again_ = time_after(kStartRetryInterval);
    schedule_upkeep(kStartRetryInterval);
  }
  note_crew_change();
  return error == 0;
}

void Pool::set_crew_limits() {
  crew_.set_limits(cancelled_ ? Crew::Limits{} : limits_);
  if (crew_.has_surplus()) attention_.fetch_or(kSurplus);
  note_crew_change();
  // Whether each may stay, and for how long, may have changed. Rare enough to ring under the lock.
  if (closed_ || crew_.above_core()) {
    for (Seat* seat : crew_.idle()) {
      seat->bell.store(1, std::memory_order_release);
      ring(&seat->bell);
    }
  }
  room_.notify_all();
  rates_changed_.notify_all();
}

void Pool::note_crew_change() {
  reset_gate();
  // Without a queue no task ever waits: the pool is overloaded when the next one would.
  overloaded_from_.store(crew_.depth_with_waiting(overload_mark_) - (capacity_ == 0 ? 1 : 0),
                         std::memory_order_relaxed);
}

void Pool::note_birth(Worker& worker) {
  Locked lock(lock_);
  crew_.born(worker.seat());
  FutexWord* bell = summon();
  lock.unlock();
  ring(bell);
}

Pool::Next Pool::check_in(Worker& worker, bool owes, bool must_retire) {
  Locked lock(lock_);
  Seat& seat = worker.seat();
  const bool has_worked = seat.state != Seat::State::idle && seat.state != Seat::State::summoned;
  if (seat.state == Seat::State::aside) --unsettled_;
  if (seat.state == Seat::State::busy || seat.state == Seat::State::aside) {
    crew_.set_tasks_are_long(worker.last_task_was_long());
  }
  crew_.arrive(seat);

  Next next = Next::retire;
  if (!must_retire && !crew_.has_surplus()) {
    if (queue_.claim(worker.reader())) {
      next = Next::work;
    } else if (!closed_ && worker.may_rest(has_worked, crew_.above_core(), keep_alive_)) {
      next = Next::sleep;
    }
  }

  if (next == Next::work) {
    crew_.work(seat);
    peak_busy_ = std::max(peak_busy_, crew_.busy());
  } else if (next == Next::sleep) {
    seat.bell.store(0, std::memory_order_relaxed);
    crew_.rest(seat);
  } else {
    crew_.leave(seat);
    queue_.detach(worker.reader());
    worker.set_predecessor(retire_this_thread());
  }
  if (next != Next::work && owes) ++unsettled_;
  if ((attention_.load(std::memory_order_relaxed) & kSurplus) != 0 && !crew_.has_surplus()) {
    attention_.fetch_and(~kSurplus);
  }
  if (queue_.is_swollen()) schedule_upkeep(kTrimInterval);
  note_crew_change();
  notify_waiters();
  FutexWord* bell = summon();
  lock.unlock();
  ring(bell);
  return next;
}

void Pool::step_aside(Worker& worker) {
  const std::lock_guard lock(lock_);
  crew_.step_aside(worker.seat());
  ++unsettled_;
  note_crew_change();
  notify_waiters();
}

void Pool::note_room() {
  const std::lock_guard lock(lock_);
  attention_.fetch_and(~kSubmitterWaits);
  notify_waiters();
}

void Pool::note_settled() {
  const std::lock_guard lock(lock_);
  --unsettled_;
  notify_waiters();
}

void Pool::notify_waiters() {
  // A blocked worker may have to give up though there is no room, so it must not be passed over.
  if (blocked_workers_ > 0) {
    room_.notify_all();
  } else if (blocked_submitters_ > 0) {
    room_.notify_one();
  }
  if (rest_waiters_ > 0 && is_idle()) rest_.notify_all();
}

}  // namespace poolwatch::internal
