// What a Pool does when time passes though no worker does anything: all of them may be stuck.

#include "client/src/executor/pool.h"
#include "client/src/executor/removal.h"
#include "client/src/system/timer.h"

namespace poolwatch::internal {

void Pool::reject(TakenTask& task, RejectReason reason) noexcept {
  const TaskRef body = task.ref();
  const ErrorSink& errors = instruments_.errors();
  const bool has_future = body.ops->settle != nullptr;
  const bool has_callback = task.extras && task.extras->on_rejected;
  if (has_future) {
    body.ops->release(body.body);
  } else {
    destroy_body(body);
  }
  instruments_.meter().count_rejected(reason, task.tag());
  std::exception_ptr error;
  bool is_told = false;
  try {
    const Rejected rejected(errors.pool(), reason);
    if (has_callback) errors.guard([&] { task.extras->on_rejected(rejected); });
    is_told = has_callback;
    if (has_future || !is_told) error = std::make_exception_ptr(rejected);
  } catch (const std::bad_alloc&) {
    // It must be settled all the same: a breaker knows of its call until then.
    error = std::current_exception();
  }
  task.extras.reset();
  if (has_future) {
    body.ops->settle(body.body, std::move(error));
    destroy_body(body);
  } else if (!is_told) {
    errors.report(error);
  }
}

void Pool::reject_queued(RejectReason reason, Locked& lock) {
  Removal removal(*this);
  while (reason == RejectReason::expired
             ? queue_.claim_overdue(removal.reader(), queue_timeout_.load())
             : queue_.claim(removal.reader())) {
    notify_waiters();
    removal.reject_claimed(reason, lock);
  }
}

bool Pool::start_sweeper() {
  if (thread_maker_.start(&Pool::sweep, this) != 0) return false;
  sweeping_ = shared_from_this();
  ++unsettled_;
  return true;
}

void* Pool::sweep(void* pool) {
  Locked lock(static_cast<Pool*>(pool)->lock_);
  const std::shared_ptr<Pool> self = static_cast<Pool*>(pool)->sweeping_;
  lock.unlock();
  this_thread_context.disposing_for = pool;
  const ErrorSink& errors = self->instruments_.errors();
  self->thread_maker_.prepare_this_thread(0, errors);
  errors.guard([&] {
    Locked sweeping(self->lock_);
    self->reject_queued(RejectReason::expired, sweeping);
  });

  lock.lock();
  self->sweeping_.reset();
  --self->unsettled_;
  self->notify_waiters();
  const auto predecessor = self->retire_this_thread();
  lock.unlock();
  if (predecessor) ::pthread_join(*predecessor, nullptr);
  return nullptr;
}

[[gnu::noinline]] void Pool::schedule_upkeep(std::chrono::nanoseconds delay) {
  const TimePoint when = time_after(delay);
  try {
    if (when < upkeep_at_ && run_at(
                                 when,
                                 [weak = weak_from_this(), when] {
                                   if (const auto pool = weak.lock()) pool->upkeep(when);
                                 })) {
      upkeep_at_ = when;
    }
  } catch (const std::bad_alloc&) {
    return;  // The next task, or the reporter, tries again.
  }
  if (delay <= kExpiryInterval) expiry_covered_ = upkeep_at_ <= when;
}

void Pool::upkeep(TimePoint scheduled_for) {
  Locked lock(lock_);
  if (scheduled_for != upkeep_at_) return;
  upkeep_at_ = TimePoint::max();
  expiry_covered_ = !can_expire();
  if (!sweeping_ && queue_.has_overdue(queue_timeout_.load()) && !start_sweeper()) {
    reject_queued(RejectReason::expired, lock);
  }

  if (const TimePoint now = std::chrono::steady_clock::now(); now >= trim_at_) {
    if (queue_.trim()) {
      schedule_upkeep(kExpiryInterval);
    } else {
      trim_at_ = now + kTrimInterval;
    }
  }
  FutexWord* bell = catch_up();
  lock.unlock();
  ring(bell);
}

FutexWord* Pool::catch_up() {
  allow_starts_again();
  if (queue_.depth() > 0) {
    if (can_expire()) schedule_upkeep(kExpiryInterval);
    if (!crew_.can_start()) schedule_upkeep(kStartRetryInterval);
  }
  if (queue_.is_swollen()) schedule_upkeep(kTrimInterval);
  return summon();
}

void Pool::allow_starts_again() {
  if (crew_.can_start() || std::chrono::steady_clock::now() < may_start_again_) return;
  crew_.set_can_start(true);
  note_crew_change();
  notify_waiters();
}

}  // namespace poolwatch::internal
