// A Pool as its owner and the reporter see it: settings, readings and shutdown.

#include "client/src/executor/pool.h"

#include <algorithm>

#include "client/src/limit/overload.h"
#include "client/src/system/timer.h"

namespace poolwatch::internal {

Pool::Pool(const std::string& name, const ExecutorOptions& options, std::shared_ptr<Ledger> ledger,
           ThreadMaker::Create create)
    : instruments_(name, options, std::move(ledger)),
      on_thread_start_(options.on_thread_start),
      on_thread_stop_(options.on_thread_stop),
      thread_maker_(name, options, std::move(create)) {}

void Pool::apply(const contract::SettingValues& settings) {
  using contract::SettingId;
  const auto value = [&](SettingId id) { return settings[id].value_or(0); };
  Locked lock(lock_);
  instruments_.apply(settings);
  queue_timeout_.store(ticks_of(settings, SettingId::queue_timeout));
  expiry_covered_ = !can_expire();
  capacity_ = value(SettingId::queue_capacity);
  when_full_ = static_cast<WhenFull>(value(SettingId::when_full));
  keep_alive_ = std::chrono::nanoseconds(value(SettingId::keep_alive));
  limits_ = {.core = value(SettingId::core_threads),
             .max = value(SettingId::max_threads),
             .grow_threshold = std::min(value(SettingId::grow_threshold), capacity_)};
  prestart_ = std::min(value(SettingId::prestart_threads), limits_.core);
  overload_mark_ = overload_mark(capacity_, value(SettingId::overload_percent));
  rates_.apply(settings, check_limits_now());
  set_crew_limits();
  FutexWord* bell = catch_up();
  lock.unlock();
  ring(bell);
}

std::int64_t Pool::queue_size() {
  // Above capacity, a task that a worker is on its way to is being handed over, not queued.
  const auto depth = static_cast<std::int64_t>(queue_.depth());
  return std::min(depth, std::max(capacity_, crew_.waiting(depth)));
}

bool Pool::overloaded() const {
  const std::int64_t depth = queue_.glance_at_depth();
  if (depth >= overloaded_from_.load(std::memory_order_relaxed)) return true;
  // A large queue is late long before it is full.
  if (depth == 0) return false;
  // The clock first, or a pause of this thread would count as the task's wait.
  const Ticks now = Clock::now();
  const std::optional<Ticks> oldest = queue_.oldest_enqueued();
  return oldest && now - *oldest > instruments_.objective();
}

Reading Pool::read() {
  // Ended tasks first, so that there are never more of them than submitted ones.
  Reading reading = instruments_.read();
  const std::lock_guard lock(lock_);
  reading.totals.submitted = submitted_;
  reading.totals.thread_start_failures = start_failures_;
  reading.threads = crew_.threads();
  reading.overloaded = overloaded();
  reading.load = {static_cast<std::uint64_t>(crew_.busy()),
                  static_cast<std::uint64_t>(queue_size())};
  if (const auto enqueued = queue_.oldest_enqueued()) {
    reading.oldest_queued_seconds = Clock::seconds(std::max<Ticks>(Clock::now() - *enqueued, 0));
  }
  return reading;
}

Load Pool::take_peak() {
  Locked lock(lock_);
  const Load peak{static_cast<std::uint64_t>(std::exchange(peak_busy_, crew_.busy())),
                  static_cast<std::uint64_t>(gate_.take_peak(queue_size()))};
  reset_gate();
  rates_.trim(check_limits_now());
  // When the system has no thread for a worker, it may have none for the timer either.
  FutexWord* bell = catch_up();
  lock.unlock();
  ring(bell);
  return peak;
}

bool Pool::is_idle() { return crew_.busy() == 0 && unsettled_ == 0 && queue_.depth() == 0; }

bool Pool::is_caller_inside() const {
  return this_thread_context.employer == this || this_thread_context.disposing_for == this;
}

bool Pool::wait_idle(TimePoint deadline) {
  // A task may destroy the Executor meanwhile.
  const auto self = shared_from_this();
  Locked lock(lock_);
  ++rest_waiters_;
  const bool idle = rest_.wait_until(lock, deadline, [this] { return is_idle(); });
  --rest_waiters_;
  return idle;
}

bool Pool::shutdown(TimePoint deadline) {
  const auto self = shared_from_this();
  Locked lock(lock_);
  closed_ = true;
  set_crew_limits();
  if (is_caller_inside()) {
    lock.unlock();
    // It cannot wait, but a deadline still holds for the others. Without a timer, it holds now.
    const auto cancel_later = [weak = weak_from_this()] {
      if (const auto pool = weak.lock()) pool->cancel();
    };
    if (deadline != TimePoint::max() &&
        (deadline <= std::chrono::steady_clock::now() || !run_at(deadline, cancel_later))) {
      cancel();
    }
    return false;
  }
  lock.unlock();
  if (!wait_idle(deadline)) {
    cancel();
    return false;
  }
  join_threads();
  return true;
}

void Pool::disown() {
  shutdown(TimePoint::max());
  const std::lock_guard lock(lock_);
  disowned_ = true;
  if (const auto last = std::exchange(last_retired_, std::nullopt)) ::pthread_detach(*last);
}

std::optional<pthread_t> Pool::retire_this_thread() {
  if (!disowned_) return std::exchange(last_retired_, ::pthread_self());
  ::pthread_detach(::pthread_self());
  return std::nullopt;
}

void Pool::join_threads() {
  const std::lock_guard one_at_a_time(join_mutex_);
  Locked lock(lock_);
  ++rest_waiters_;
  rest_.wait(lock, [this] { return crew_.threads() == 0 && is_idle(); });
  --rest_waiters_;
  const auto last = std::exchange(last_retired_, std::nullopt);
  lock.unlock();
  if (last) ::pthread_join(*last, nullptr);
}

void Pool::cancel() {
  Locked lock(lock_);
  // Every worker is surplus from here on, so none that the stop request frees takes another task.
  cancelled_ = true;
  set_crew_limits();
  lock.unlock();
  stop_.request_stop();
  lock.lock();
  reject_queued(RejectReason::shutdown, lock);
}

}  // namespace poolwatch::internal
