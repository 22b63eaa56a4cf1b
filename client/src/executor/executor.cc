#include "poolwatch/executor.h"

#include <stdexcept>

#include "client/src/executor/executor_impl.h"
#include "client/src/system/usable_cpus.h"
#include "client/src/tuning/settings_values.h"

namespace poolwatch {
namespace {

using internal::Arrival;
using internal::Pool;
using internal::TaskExtras;
using internal::TimePoint;

constexpr std::int64_t kDefaultQueueCapacity = 10'000;

internal::CodeLayer code_layer_of(const std::string& name, const ExecutorOptions& options) {
  const Settings written{
      .core_threads = options.core_threads,
      .max_threads = options.max_threads,
      .queue_capacity = options.queue_capacity.value_or(kDefaultQueueCapacity),
      .grow_threshold = options.grow_threshold.value_or(0),
      .keep_alive = options.keep_alive,
      .when_full = options.when_full,
      .queue_timeout = options.queue_timeout,
      .stuck_after = options.stuck_after,
      .latency_objective = options.latency_objective,
      .prestart_threads = options.prestart_threads.value_or(0),
      .rate_limit = options.rate_limit.value_or(0),
      .rate_warm_up = options.rate_warm_up,
      .tag_rate_limit = options.tag_rate_limit.value_or(0),
      .overload_percent = options.overload_percent.value_or(internal::kDefaultOverloadPercent)};
  return {.written = internal::to_values(written, name),
          .bounds = options.bounds,
          // Only the default of core_threads needs it, and it takes several files to read.
          .cpus = options.core_threads ? 1 : internal::usable_cpus()};
}

bool may_need_extras(const TaskOptions* options) {
  return (options != nullptr && (!options->tag.empty() || options->on_rejected)) ||
         internal::task_locals_travel.load(std::memory_order_relaxed);
}

Arrival arrival_of(detail::TaskRef task, const TaskOptions* options) {
  Arrival arrival{.task = task, .enqueued = internal::Clock::now()};
  if (options != nullptr) {
    arrival.priority = std::min(options->priority, Priority::high);
    if (options->must_run) {
      arrival.deadline = internal::kMustRun;
    } else if (options->deadline && *options->deadline < internal::kMustRun) {
      arrival.deadline = *options->deadline;
    }
  }
  return arrival;
}

std::string_view tag_of(const TaskOptions* options) {
  return options != nullptr ? options->tag : "";
}

/// Throws what copying on_rejected or a task-local throws, having destroyed the task.
[[gnu::noinline]] std::optional<RejectReason> offer_with_extras(Pool& pool, Arrival& arrival,
                                                                const TaskOptions* options,
                                                                bool patient) {
  TaskExtras extras(tag_of(options));
  try {
    if (options != nullptr && options->on_rejected) extras.on_rejected = options->on_rejected;
    if (internal::task_locals_travel.load(std::memory_order_relaxed)) {
      extras.locals = internal::locals_to_inherit();
    }
  } catch (...) {
    internal::destroy_body(arrival.task);
    throw;
  }
  if (!extras.tag.view().empty() || extras.on_rejected || !extras.locals.empty()) {
    arrival.extras = &extras;
  }
  const auto refusal = pool.offer(arrival, patient);
  arrival.extras = nullptr;
  return refusal;
}

inline std::optional<RejectReason> offer_to(Pool& pool, detail::TaskRef task,
                                            const TaskOptions* options, bool patient) {
  Arrival arrival = arrival_of(task, options);
  if (may_need_extras(options)) [[unlikely]] {
    return offer_with_extras(pool, arrival, options, patient);
  }
  return pool.offer(arrival, patient);
}

}  // namespace

Executor::Executor(std::string name, ExecutorOptions options) {
  internal::CodeLayer code = code_layer_of(name, options);
  const bool prestarts = options.prestart_threads > 0;
  impl_ = std::make_unique<Impl>(std::move(name), std::move(code), std::move(options));
  // Only now, since a start hook may use this executor.
  if (prestarts) impl_->pool().expect_early_threads();
}

Executor::~Executor() {
  if (Pool* pool = impl_->pool_of_this_process()) pool->disown();
}

// These two hold the whole usual way into the queue, which ends at the functions marked noinline.
[[gnu::flatten]] void Executor::offer(detail::TaskRef task, const TaskOptions* options) {
  if (const auto refusal = offer_to(impl_->pool(), task, options, true)) [[unlikely]] {
    throw Rejected(name(), *refusal);
  }
}

[[gnu::flatten]] std::optional<RejectReason> Executor::offer_at_once(detail::TaskRef task,
                                                                     const TaskOptions* options) {
  return offer_to(impl_->pool(), task, options, false);
}

std::size_t Executor::offer_bulk(std::span<const detail::TaskRef> tasks, std::size_t following,
                                 const TaskOptions* options) {
  Pool& pool = impl_->pool();
  std::size_t taken = 0;
  const auto destroy_rest = [&] {
    for (const detail::TaskRef task : tasks.subspan(taken + 1)) internal::destroy_body(task);
  };
  while (taken < tasks.size()) {
    if (!may_need_extras(options)) {
      Arrival arrival = arrival_of({}, options);
      taken += pool.offer_easy(tasks.subspan(taken), arrival);
      if (taken == tasks.size()) break;
    }
    std::optional<RejectReason> refusal;
    try {
      refusal = offer_to(pool, tasks[taken], options, true);
    } catch (...) {
      destroy_rest();
      throw;
    }
    if (refusal) {
      destroy_rest();
      const std::size_t rest = tasks.size() - taken - 1 + following;
      if (rest > 0) pool.refuse(*refusal, tag_of(options), rest);
      break;
    }
    ++taken;
  }
  return taken;
}

void Executor::refuse_unbuilt(const TaskOptions* options) noexcept {
  Pool* pool = impl_->pool_of_this_process();
  if (pool == nullptr) return;
  pool->refuse(RejectReason::no_resources, tag_of(options), 1);
  pool->instruments().errors().report(std::current_exception());
}

void Executor::reconfigure(const Settings& settings) {
  impl_->reconfigure(settings);
  if (settings.prestart_threads > 0) impl_->pool().expect_early_threads();
}

Settings Executor::settings() const { return impl_->settings(); }

Stats Executor::stats() const { return impl_->pool().read().to_stats(); }

bool Executor::overloaded() const noexcept {
  const Pool* pool = impl_->pool_of_this_process();
  return pool != nullptr && pool->overloaded();
}

const std::string& Executor::name() const { return impl_->name(); }

bool Executor::running_in_this_thread() const noexcept {
  const Pool* pool = impl_->pool_of_this_process();
  return pool != nullptr && internal::this_thread_context.employer == pool;
}

void Executor::report_error(const std::exception_ptr& error) {
  if (error) impl_->pool().instruments().errors().report(error);
}

void Executor::wait_idle() { static_cast<void>(wait_idle(std::chrono::nanoseconds::max())); }

bool Executor::wait_idle(detail::Limit limit) {
  if (impl_->pool().is_caller_inside()) {
    throw std::logic_error(name() +
                           ": wait_idle() from one of the pool's own tasks would never return");
  }
  return impl_->pool().wait_idle(internal::time_after(limit.value));
}

void Executor::shutdown() { impl_->pool().shutdown(TimePoint::max()); }

bool Executor::shutdown(detail::Limit grace) { return shutdown(internal::time_after(grace.value)); }

bool Executor::shutdown(TimePoint deadline) { return impl_->pool().shutdown(deadline); }

}  // namespace poolwatch
