#include "client/src/task/instruments.h"

#include "client/src/task/leak_check.h"

namespace poolwatch::internal {

void Instruments::apply(const contract::SettingValues& settings) {
  objective_.store(ticks_of(settings, contract::SettingId::latency_objective));
  stuck_after_.store(ticks_of(settings, contract::SettingId::stuck_after));
}

void Instruments::call(const TaskHook& hook, const TaskFrame& frame, Ticks ran) const {
  errors_.guard([&] {
    hook({.pool = errors_.pool(),
          .tag = frame.tag_text(),
          .waited = Clock::duration(std::max<Ticks>(frame.waited, 0)),
          .ran = Clock::duration(std::max<Ticks>(ran, 0)),
          .failed = frame.failed});
  });
}

void Instruments::tidy_up(Cell& cell, TaskFrame& frame) {
  if (after_task_) call(after_task_, frame, Clock::now() - frame.started);
  frame.end_locals();
  // Inside another task, the thread-locals are still in use: the outermost task answers for them.
  if (!WatchList::any() || frame.outer != nullptr) return;
  frame.leaks = find_leaks(meter_, cell, frame.tag_text(), errors_);
  frame.end_locals();
}

void Instruments::count_tag(Cell& cell, const TaskFrame& frame, Ticks ran) {
  meter_.count_tag(cell, *frame.tag,
                   {.ok = frame.failed ? 0U : 1U,
                    .failed = frame.failed ? 1U : 0U,
                    .leaks = frame.leaks,
                    .busy_seconds = Clock::seconds(ran)});
}

}  // namespace poolwatch::internal
