#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "client/src/measure/meter.h"
#include "client/src/task/error_sink.h"
#include "client/src/task/frame.h"
#include "client/src/task/watch_list.h"
#include "proto/settings.h"

namespace poolwatch::internal {

/// All that happens around a task, on an Executor and under a Probe alike: its frame, the hooks,
/// the leak check and the measurements.
class Instruments {
 public:
  template <typename Options>
  Instruments(std::string pool, const Options& options, std::shared_ptr<Ledger> ledger)
      : errors_(std::move(pool), options.on_error),
        before_task_(options.before_task),
        after_task_(options.after_task),
        meter_(std::move(ledger)) {}

  /// The caller has set the frame's `started`, `waited`, `tag` and `locals`. Returns whether the
  /// task is nested in another of this pool.
  bool begin(ThreadContext& thread, Cell& cell, TaskFrame& frame) const {
    const bool nested = cell.running_since.get() != 0;
    if (!nested) {
      if (frame.tag != nullptr) [[unlikely]] {
        cell.tag.set(*frame.tag, frame.started);
      }
      cell.running_since.set(frame.started);
    }
    if (frame.waited >= 0) cell.wait.observe(frame.waited, objective());
    frame.failed = false;
    frame.leaks = 0;
    frame.outer = std::exchange(thread.frame, &frame);
    if (before_task_) [[unlikely]] {
      call(before_task_, frame, 0);
    }
    return nested;
  }

  /// Returns when the task ended. Call count() next.
  Ticks end(ThreadContext& thread, Cell& cell, TaskFrame& frame) {
    if (after_task_ || !frame.locals.empty() || WatchList::any()) [[unlikely]] {
      tidy_up(cell, frame);
    }
    thread.frame = frame.outer;
    return Clock::now();
  }

  /// Its last store says that the task is over, after which this object may be gone.
  void count(Cell& cell, const TaskFrame& frame, Ticks ended, bool nested) {
    const Ticks ran = std::max<Ticks>(ended - frame.started, 0);
    if (nested) [[unlikely]] {
      cell.nested_seconds.add(Clock::seconds(ran));
    } else {
      cell.running_since.set(0);
    }
    cell.run.observe(ran, objective());
    if (frame.tag != nullptr) [[unlikely]] {
      count_tag(cell, frame, ran);
    }
    (frame.failed ? cell.failed : cell.ok).add(1);
  }

  void apply(const contract::SettingValues& settings);
  Reading read() { return meter_.read(stuck_after_.load(std::memory_order_relaxed)); }

  Ticks objective() const { return objective_.load(std::memory_order_relaxed); }
  Meter& meter() { return meter_; }
  const ErrorSink& errors() const { return errors_; }

 private:
  void call(const TaskHook& hook, const TaskFrame& frame, Ticks ran) const;
  void tidy_up(Cell& cell, TaskFrame& frame);
  void count_tag(Cell& cell, const TaskFrame& frame, Ticks ran);

  const ErrorSink errors_;
  const TaskHook before_task_;
  const TaskHook after_task_;
  std::atomic<Ticks> objective_{0};
  std::atomic<Ticks> stuck_after_{0};
  Meter meter_;
};

/// A duration setting that is known to be there.
inline Ticks ticks_of(const contract::SettingValues& settings, contract::SettingId id) {
  return Clock::ticks(std::chrono::nanoseconds(settings[id].value_or(0)));
}

}  // namespace poolwatch::internal
