// How a task gets into a Pool, or does not.

#include "client/src/executor/pool.h"
#include "client/src/executor/removal.h"
#include "client/src/system/service_thread.h"

namespace poolwatch::internal {

[[gnu::always_inline]] inline void Pool::enqueue(const Arrival& arrival) {
  queue_.push(arrival);
  if (!expiry_covered_ || (arrival.deadline < kMustRun && !has_had_deadlines_)) [[unlikely]] {
    has_had_deadlines_ = has_had_deadlines_ || arrival.deadline < kMustRun;
    schedule_upkeep(kExpiryInterval);
  }
}

std::optional<RejectReason> Pool::offer(Arrival& arrival, bool patient) noexcept {
  lock_.lock();
  ++submitted_;
  if (!gate_.lets_pass(queue_.depth_bound()) || !queue_.reserve(arrival)) [[unlikely]] {
    return offer_slowly(arrival, patient, Locked(lock_, std::adopt_lock));
  }
  enqueue(arrival);
  FutexWord* bell = crew_.may_summon() ? summon() : nullptr;
  // The task may end the pool as soon as it runs, so nothing of the pool is touched after this.
  lock_.unlock();
  ring(bell);
  destroy_body(arrival.task);
  return std::nullopt;
}

std::size_t Pool::offer_easy(std::span<const TaskRef> tasks, Arrival& arrival) noexcept {
  Locked lock(lock_);
  std::size_t count = 0;
  for (; count < tasks.size(); ++count) {
    arrival.task = tasks[count];
    if (!gate_.lets_pass(queue_.depth_bound()) && !(is_open() && has_room())) break;
    if (!queue_.reserve(arrival)) break;
    enqueue(arrival);
  }
  submitted_ += count;
  FutexWord* bell = summon();
  lock.unlock();
  ring(bell);
  for (const TaskRef task : tasks.first(count)) destroy_body(task);
  return count;
}

[[gnu::noinline]] std::optional<RejectReason> Pool::offer_slowly(Arrival& arrival, bool patient,
                                                                 Locked lock) noexcept {
  // Only the paths that let go of the lock, and come back, need to keep the pool alive.
  std::shared_ptr<Pool> self;
  std::optional<RejectReason> refusal;
  if (!(is_running() && (!rates_.any() || is_within_limits(arrival)) && queue_.reserve(arrival) &&
        (gate_.shows_room(queue_.depth_bound()) || has_room()))) {
    self = shared_from_this();
    try {
      refusal = admit_by_policy(arrival, patient, lock);
    } catch (const std::bad_alloc&) {
      refusal = RejectReason::no_resources;
    }
  } else {
    charge_limits(arrival);
    enqueue(arrival);
  }
  FutexWord* bell = summon();
  lock.unlock();
  ring(bell);

  if (refusal) instruments_.meter().count_rejected(*refusal, arrival.tag());
  if (refusal == RejectReason::caller_runs) {
    run_inline(arrival);
    refusal.reset();
  }
  destroy_body(arrival.task);
  return refusal;
}

std::optional<RejectReason> Pool::admit_by_policy(Arrival& arrival, bool patient, Locked& lock) {
  thread_maker_.signal_mask().note_use();
  for (;;) {
    if (closed_) return RejectReason::shutdown;
    if (rates_.any()) {
      if (const auto refusal = pass_limits(arrival, patient, lock)) return refusal;
    }
    allow_starts_again();
    if (!queue_.reserve(arrival) || (crew_.threads() == 0 && !start_worker())) {
      return RejectReason::no_resources;
    }
    if (has_room()) break;
    if (arrival.deadline == kMustRun || this_thread_context.saw_room_in == this) {
      gate_.note(crew_.waiting(static_cast<std::int64_t>(queue_.depth()) + 1), 0);
      break;
    }

    // An on_rejected that posts again must not evict, or each eviction would cause the next.
    if (when_full_ == WhenFull::drop_oldest && capacity_ > 0 &&
        this_thread_context.disposing_for != this) {
      Removal removal(*this);
      if (queue_.claim_lowest(removal.reader(), arrival.priority)) {
        charge_limits(arrival);
        enqueue(arrival);
        removal.reject_claimed(RejectReason::evicted, lock, summon());
        return std::nullopt;
      }
      if (has_room()) break;
    }
    if (!patient || !holds_submitters()) return RejectReason::queue_full;
    if (is_overdue(0, arrival.deadline, 0)) return RejectReason::expired;
    // The timer posts batches for every pool, and must be held up by none.
    if (ServiceThread::is_current()) break;
    if (when_full_ == WhenFull::caller_runs) {
      charge_limits(arrival);
      return RejectReason::caller_runs;
    }
    if (!may_wait_for_room()) break;
    wait_for_room(arrival.deadline, lock);
    arrival.enqueued = Clock::now();
  }
  charge_limits(arrival);
  enqueue(arrival);
  return std::nullopt;
}

bool Pool::has_room() {
  const std::uint64_t bound = queue_.depth_bound();
  const auto depth = static_cast<std::int64_t>(queue_.depth());
  const std::int64_t waiting = crew_.waiting(depth + 1);
  if (waiting > capacity_) return false;
  gate_.note(waiting, static_cast<std::int64_t>(bound) - depth);
  reset_gate();
  return true;
}

std::optional<WhenFull> Pool::policy_if_full() {
  const std::lock_guard lock(lock_);
  const bool full = crew_.waiting(static_cast<std::int64_t>(queue_.depth()) + 1) > capacity_;
  return full && !closed_ ? std::optional(when_full_) : std::nullopt;
}

bool Pool::may_wait_for_room() const {
  // Some worker must be left to make room.
  return this_thread_context.employer != this || blocked_workers_ + 1 < crew_.staying();
}

void Pool::wait_for_room(TimePoint deadline, Locked& lock) {
  const int workers = this_thread_context.employer == this ? 1 : 0;
  for (;;) {
    // A worker claims, then looks at this bit; we set it, then look at the claims. All four steps
    // are sequentially consistent, so one of us sees the other.
    attention_.fetch_or(kSubmitterWaits);
    if (closed_ || when_full_ != WhenFull::block || is_overdue(0, deadline, 0) ||
        !may_wait_for_room() || has_room()) {
      break;
    }
    ++blocked_submitters_;
    blocked_workers_ += workers;
    room_.wait_until(lock, deadline);
    blocked_workers_ -= workers;
    --blocked_submitters_;
  }
  // There may be room for more than this one.
  notify_waiters();
}

void Pool::run_inline(Arrival& arrival) {
  const TaskRef task = arrival.task;
  TaskFrame frame;
  frame.runs_in_caller = true;
  if (arrival.extras != nullptr) {
    frame.set_tag(arrival.extras->tag);
    frame.locals = std::move(arrival.extras->locals);
  }
  frame.outer = std::exchange(this_thread_context.frame, &frame);
  std::exception_ptr error;
  try {
    task.ops->run(task.body, stop_.get_token());
  } catch (...) {
    error = std::current_exception();
  }
  if (task.ops->release != nullptr) task.ops->release(task.body);
  frame.end_locals();
  this_thread_context.frame = frame.outer;
  if (task.ops->settle != nullptr) {
    task.ops->settle(task.body, std::move(error));
  } else if (error) {
    instruments_.errors().report(error);
  }
}

void Pool::refuse(RejectReason reason, std::string_view tag, std::uint64_t count) noexcept {
  {
    const std::lock_guard lock(lock_);
    submitted_ += count;
  }
  instruments_.meter().count_rejected(reason, tag, count);
}

void Pool::reset_gate() {
  if (is_running()) {
    gate_.open(capacity_, crew_.free(), rates_.any());
  } else {
    gate_.close();
  }
}

}  // namespace poolwatch::internal
