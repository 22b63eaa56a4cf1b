#include "client/src/executor/worker.h"

#include <unistd.h>

#include <stdexcept>

#include "client/src/executor/headway.h"
#include "client/src/system/fork.h"
#include "client/src/task/leak_check.h"

namespace poolwatch::internal {

Worker::Worker(std::shared_ptr<Pool> pool, std::uint64_t number)
    : pool_(std::move(pool)),
      cell_(pool_->instruments_.meter().add_cell()),
      stop_(pool_->stop_.get_token()),
      fork_generation_(Fork::generation()),
      number_(number),
      is_early_(!pool_->has_been_used()) {}

Worker::~Worker() {
  if (thread_ != nullptr && pool_->on_thread_stop_) {
    pool_->instruments_.errors().guard(pool_->on_thread_stop_);
  }
  cell_->abandoned.set(true);
  if (predecessor_) ::pthread_join(*predecessor_, nullptr);
}

void* Worker::main(void* worker) {
  const std::unique_ptr<Worker> self(static_cast<Worker*>(worker));
  self->serve();
  return nullptr;
}

void Worker::serve() {
  thread_ = &this_thread_context;
  thread_->employer = pool_.get();
  cell_->thread_id.set(::gettid());
  const ErrorSink& errors = pool_->instruments_.errors();
  // First: the thread that started this one holds the lock until it has counted it.
  pool_->note_birth(*this);
  pool_->thread_maker_.prepare_this_thread(number_, errors, is_early_);
  if (pool_->on_thread_start_) {
    errors.guard(pool_->on_thread_start_);
    note_thread_locals(errors);
  }

  // Which signals the host leaves to its workers is not known until it has submitted a task.
  std::optional<SignalsBlocked> until_first_task;
  if (is_early_) until_first_task.emplace();

  Pool::Next next = pool_->check_in(*this, false);
  while (next != Pool::Next::retire) {
    if (next == Pool::Next::work) {
      if (until_first_task) {
        pool_->thread_maker_.signal_mask().add_first_user_to(until_first_task->previous());
        until_first_task.reset();
      }
      next = work();
      continue;
    }
    while (seat_.bell.load(std::memory_order_acquire) == 0 &&
           !(sleep_until_ && std::chrono::steady_clock::now() >= *sleep_until_)) {
      futex_wait(seat_.bell, 0, sleep_until_);
    }
    next = pool_->check_in(*this, false);
  }
}

bool Worker::may_rest(bool has_worked, bool above_core, std::chrono::nanoseconds keep_alive) {
  const TimePoint now = std::chrono::steady_clock::now();
  if (has_worked) idle_since_ = now;
  // A pool grows only while nobody is idle, so a sleeper within core stays within it.
  sleep_until_ = above_core ? std::optional(idle_since_ + keep_alive) : std::nullopt;
  return !sleep_until_ || now < *sleep_until_;
}

[[gnu::always_inline]] inline Ticks Worker::finish(bool threw) {
  if (task_.ops->settle == nullptr) [[likely]] {
    destroy_body(task_.ref());
    if (threw) pool_->instruments_.errors().report(std::exchange(error_, nullptr));
  } else {
    task_.ops->release(task_.body);
    owes_ = true;
  }
  frame_.failed = frame_.failed || threw;
  if (task_.extras) [[unlikely]] {
    task_.extras->on_rejected = nullptr;
  }
  const Ticks ended = pool_->instruments_.end(*thread_, *cell_, frame_);
  pool_->instruments_.count(*cell_, frame_, ended, false);
  if (task_.extras) [[unlikely]] {
    frame_.tag = nullptr;
    task_.extras.reset();
  }
  return ended;
}

inline Ticks Worker::run(Ticks now) {
  if (is_overdue(task_.enqueued, task_.deadline,
                 pool_->queue_timeout_.load(std::memory_order_relaxed))) [[unlikely]] {
    pool_->reject(task_, RejectReason::expired);
    return Clock::now();
  }
  // Without a start hook, whatever is set on this thread is some task's doing.
  if (WatchList::any() && pool_->on_thread_start_ && watches_noted_ != WatchList::version())
      [[unlikely]] {
    watches_noted_ = WatchList::version();
    note_thread_locals(pool_->instruments_.errors());
  }
  frame_.started = std::max(now, task_.enqueued);
  frame_.waited = frame_.started - task_.enqueued;
  if (task_.extras) [[unlikely]] {
    frame_.set_tag(task_.extras->tag);
    if (!task_.extras->locals.empty()) frame_.locals = std::move(task_.extras->locals);
  }
  pool_->instruments_.begin(*thread_, *cell_, frame_);
  bool threw = false;
  try {
    task_.ops->run(task_.body, stop_);
  } catch (...) {
    threw = true;
    error_ = std::current_exception();
    if (!error_) {
      leave_by_force();
      throw;
    }
  }
  // The task forked, and returned in the child. The queue is the parent's, and so is all the rest.
  if (fork_generation_ != Fork::generation()) [[unlikely]] {
    ::_exit(threw ? 1 : 0);
  }
  return finish(threw);
}

void Worker::leave_by_force() {
  error_ = std::make_exception_ptr(std::runtime_error("a task's thread was exited or cancelled"));
  finish(true);
  pool_->step_aside(*this);
  if (owes_) fulfil();
  pool_->check_in(*this, false, true);
}

inline Pool::Next Worker::find_next(std::uint64_t streak, bool was_short) {
  // Right behind a fast submitter, a worker would run dry after every task and fight it for the
  // lock. So one that has been kept busy waits once, for far less time than going to sleep takes.
  constexpr std::chrono::nanoseconds kCatchUpPause{2000};
  constexpr std::uint64_t kBusyStreak = 3;
  if ((pool_->attention_.load(std::memory_order_relaxed) & Pool::kSurplus) == 0) [[likely]] {
    bool claimed = pool_->queue_.claim(reader_, was_short);
    if (!claimed && streak >= kBusyStreak) [[unlikely]] {
      Clock::pause(kCatchUpPause);
      reader_.contended = true;
      claimed = (pool_->attention_.load() & Pool::kSurplus) == 0 &&
                pool_->queue_.claim(reader_, was_short);
    }
    if (claimed) [[likely]] {
      // Partner: Pool::wait_for_room().
      if ((pool_->attention_.load() & Pool::kSubmitterWaits) != 0) [[unlikely]] {
        pool_->note_room();
        reader_.contended = true;
      }
      return Pool::Next::work;
    }
  }
  reader_.contended = true;
  return pool_->check_in(*this, owes_);
}

void Worker::fulfil() {
  task_.ops->settle(task_.body, std::exchange(error_, nullptr));
  destroy_body(task_.ref());
  owes_ = false;
  reader_.contended = true;
}

Pool::Next Worker::settle_and_find_next(std::uint64_t streak) {
  // If the future was dropped, its result or exception is destroyed here, by the host's code. No
  // task may wait on that, so the worker neither holds the next one meanwhile nor offers to be
  // woken.
  if (error_ || task_.ops->result_has_destructor) {
    pool_->step_aside(*this);
    fulfil();
    return pool_->check_in(*this, false);
  }
  const Pool::Next next = find_next(streak, false);
  fulfil();
  if (next != Pool::Next::work) pool_->note_settled();
  return next;
}

Pool::Next Worker::work() {
  // Only among tasks this short does a worker gain by standing back from the next.
  const Ticks short_task = Clock::ticks(std::chrono::nanoseconds(500));
  Headway headway;
  Ticks now = Clock::now();
  for (std::uint64_t streak = 1;; ++streak) {
    reader_.contended = false;
    reader_.take(task_);
    // One task's end is the next one's start, unless something slow came between.
    now = run(now);
    last_ran_ = now - frame_.started;
    const bool was_short = last_ran_ < short_task;
    if (was_short && !owes_ && headway.is_too_short(streak, frame_.waited) &&
        pool_->overloaded_from_.load(std::memory_order_relaxed) >= Headway::kRoomNeeded)
        [[unlikely]] {
      Clock::pause(Headway::kPause);
      reader_.contended = true;
    }
    const Pool::Next next = owes_ ? settle_and_find_next(streak) : find_next(streak, was_short);
    if (next != Pool::Next::work) return next;
    if (reader_.contended) now = Clock::now();
  }
}

}  // namespace poolwatch::internal
