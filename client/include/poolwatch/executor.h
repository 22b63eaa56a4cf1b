#pragma once

#include <array>
#include <chrono>
#include <coroutine>
#include <cstddef>
#include <future>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "poolwatch/detail/batch_feed.h"
#include "poolwatch/detail/erased_task.h"
#include "poolwatch/detail/export.h"
#include "poolwatch/detail/limit.h"
#include "poolwatch/executor_options.h"
#include "poolwatch/stats.h"

namespace poolwatch {

// NOLINTBEGIN(*.NewDeleteLeaks): the analyzer cannot see that offer() takes a task's body.

/// A thread pool that measures every task, and that an operator can see and resize while it runs.
///
/// A task is any callable, move-only ones too, that takes nothing or a std::stop_token. Every
/// method may be called from any thread, the pool's own included. The pool promises:
///
/// 1. Every task ends exactly once, completed or rejected, and nothing vanishes silently. An
///    accepted task that never runs makes its future throw Rejected and calls its `on_rejected`;
///    with neither, the Rejected goes to `on_error`, as does an exception from a posted task.
/// 2. Tasks of one priority start in order. No task waits while the pool has an idle worker or may
///    start one, even if every other worker is blocked for ever.
/// 3. When a future is ready, the task's captures are destroyed, it is counted, and its worker is
///    free for another task.
/// 4. Nothing here ever waits for the agent.
///
/// In a forked child the pool starts afresh, with an empty queue.
class POOLWATCH_API Executor {
 public:
  class Schedule;

  /// Starts no thread but `prestart_threads`. Throws std::invalid_argument for options that cannot
  /// hold.
  explicit Executor(std::string name, ExecutorOptions options = {});
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Calls shutdown().
  ~Executor();

  /// Runs the task on the pool. Follows `when_full`, and throws Rejected if the task is refused.
  template <detail::Runnable F>
  void post(F&& task) {
    offer(detail::PostedParcel<F>(std::in_place, std::forward<F>(task)).ref(), nullptr);
  }
  template <detail::Runnable F>
  void post(const TaskOptions& options, F&& task) {
    offer(detail::PostedParcel<F>(std::in_place, std::forward<F>(task)).ref(), &options);
  }

  /// Whether the task was taken; if not, it is destroyed and counted as rejected. Whatever
  /// `when_full` says, this never waits for room, runs the task inline or throws.
  template <detail::Runnable F>
  [[nodiscard]] bool try_post(F&& task) noexcept {
    return try_post_with(nullptr, std::forward<F>(task));
  }
  template <detail::Runnable F>
  [[nodiscard]] bool try_post(const TaskOptions& options, F&& task) noexcept {
    return try_post_with(&options, std::forward<F>(task));
  }

  /// As post(), with a future for the task's result or exception.
  template <detail::Runnable F>
  [[nodiscard]] std::future<detail::ResultOf<F>> submit(F&& task) {
    return submit_with(nullptr, std::forward<F>(task));
  }
  template <detail::Runnable F>
  [[nodiscard]] std::future<detail::ResultOf<F>> submit(const TaskOptions& options, F&& task) {
    return submit_with(&options, std::forward<F>(task));
  }

  /// Posts a range of tasks in order, at less cost than one by one, and returns how many were
  /// taken. It follows `when_full`, but stops at the first refusal instead of throwing: the rest
  /// are counted as rejected and never run. Tasks are moved from an rvalue container, else copied.
  template <typename Range>
  [[nodiscard]] std::size_t post_bulk(Range&& tasks) {
    return post_bulk_with(nullptr, std::forward<Range>(tasks));
  }
  template <typename Range>
  [[nodiscard]] std::size_t post_bulk(const TaskOptions& options, Range&& tasks) {
    return post_bulk_with(&options, std::forward<Range>(tasks));
  }

  /// `co_await pool.schedule()` carries on as a task of the pool, or throws Rejected.
  ///
  /// Use it in a coroutine that starts suspended, as Asio's and folly's do. With one that starts at
  /// once, GCC 16.2 still writes to the frame after another thread has resumed it, and may leak it.
  [[nodiscard]] Schedule schedule(TaskOptions options = {});

  /// Changes the code's own settings, in one step. An operator's override of a field stays on top
  /// until it ends. Throws std::invalid_argument, and changes nothing, if the result cannot hold.
  void reconfigure(const Settings& settings);

  /// The settings in effect, overrides included. Every field is set.
  Settings settings() const;
  Stats stats() const;

  /// Whether new work should take a simpler path, or be turned away: the queue is at
  /// `overload_percent` of its capacity, or its oldest task has waited past `latency_objective`, or
  /// there is no queue and no worker for another task. It takes no lock and writes nothing.
  bool overloaded() const noexcept;

  /// As reported: a second live pool of one name has a suffix, "-2".
  const std::string& name() const;
  /// Whether the caller is one of this pool's workers.
  bool running_in_this_thread() const noexcept;

  /// Gives an error to `on_error`, for code that is built on the pool and has nobody else to tell.
  void report_error(const std::exception_ptr& error);

  /// Returns once no task is queued or running. One of the pool's own tasks would wait for itself,
  /// and gets std::logic_error.
  void wait_idle();
  /// The same, but gives up after `limit` and returns false.
  [[nodiscard]] bool wait_idle(detail::Limit limit);

  /// Refuses new tasks, runs those that are queued, and waits for the threads to end. Called from
  /// one of the pool's own tasks it does not wait, and the pool drains behind it.
  void shutdown();

  /// The same for up to `grace`, and then returns true. Otherwise it rejects what is still queued,
  /// requests a stop on the running tasks' std::stop_token, and returns false without waiting for
  /// them. The destructor does wait.
  bool shutdown(detail::Limit grace);
  bool shutdown(std::chrono::steady_clock::time_point deadline);

 private:
  friend class CircuitBreaker;
  friend class detail::BatchFeed;
  class Impl;

  void offer(detail::TaskRef task, const TaskOptions* options);
  /// As try_post(). Returns why the task is refused, if it is.
  std::optional<RejectReason> offer_at_once(detail::TaskRef task, const TaskOptions* options);
  std::size_t offer_bulk(std::span<const detail::TaskRef> tasks, std::size_t following,
                         const TaskOptions* options);
  /// Counts a task whose callable could not be copied, and reports the exception in flight.
  void refuse_unbuilt(const TaskOptions* options) noexcept;

  template <typename F>
  bool try_post_with(const TaskOptions* options, F&& task) noexcept {
    try {
      return !offer_at_once(detail::PostedParcel<F>(std::in_place, std::forward<F>(task)).ref(),
                            options);
    } catch (...) {
      refuse_unbuilt(options);
      return false;
    }
  }

  template <typename F>
  std::future<detail::ResultOf<F>> submit_with(const TaskOptions* options, F&& task) {
    using Result = detail::ResultOf<F>;
    using Parcel = detail::Parcel<detail::SubmittedBody<std::decay_t<F>, Result>>;
    std::promise<Result> promise(std::allocator_arg, detail::BlockAllocator<char>());
    std::future<Result> future = promise.get_future();
    offer(Parcel(std::forward<F>(task), std::move(promise)).ref(), options);
    return future;
  }

  template <typename Range>
  std::size_t post_bulk_with(const TaskOptions* options, Range&& tasks);

  std::unique_ptr<Impl> impl_;
};

/// What schedule() returns. If the task is rejected after it was queued, the coroutine resumes on
/// the thread that found out.
class POOLWATCH_API Executor::Schedule {
 public:
  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> coroutine);
  void await_resume() const;

 private:
  friend class Executor;
  Schedule(Executor& pool, TaskOptions options);

  Executor* pool_;
  TaskOptions options_;
  std::string tag_;
  std::optional<Rejected> rejected_;
};

template <typename Range>
std::size_t Executor::post_bulk_with(const TaskOptions* options, Range&& tasks) {
  using Element = decltype(*std::begin(tasks));
  static_assert(std::invocable<std::decay_t<Element>&> ||
                    std::invocable<std::decay_t<Element>&, const std::stop_token&>,
                "post_bulk takes a range of callables");
  // A temporary view, such as a std::span, does not own what it shows.
  constexpr bool kOwned = !std::is_reference_v<Range> && requires { tasks.clear(); };
  constexpr bool kMove = kOwned || !std::is_copy_constructible_v<std::decay_t<Element>>;
  static_assert(!kMove || !std::is_reference_v<Range>, "std::move a range of move-only tasks");
  constexpr std::size_t kBatch = 32;

  const auto total = static_cast<std::size_t>(std::size(tasks));
  auto next = std::begin(tasks);
  std::size_t taken = 0;
  while (taken < total) {
    std::array<std::optional<detail::PostedParcel<Element>>, kBatch> parcels;
    std::array<detail::TaskRef, kBatch> batch{};
    std::size_t size = 0;
    try {
      for (; size < kBatch && taken + size < total; ++size, ++next) {
        if constexpr (kMove) {
          batch[size] = parcels[size].emplace(std::in_place, std::move(*next)).ref();
        } else {
          batch[size] = parcels[size].emplace(std::in_place, *next).ref();
        }
      }
    } catch (...) {
      offer_bulk({batch.data(), size}, 0, options);
      throw;
    }
    const std::size_t accepted = offer_bulk({batch.data(), size}, total - taken - size, options);
    taken += accepted;
    if (accepted < size) break;
  }
  return taken;
}

// NOLINTEND(*.NewDeleteLeaks)

}  // namespace poolwatch
