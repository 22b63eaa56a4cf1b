#include "client/src/sample/look.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

namespace poolwatch::internal {
namespace {

/// How glibc waits for a mutex, stdio or malloc: for a word to stop being 2, "held, with waiters".
/// A latch of 2 looks the same, but only one thread waits there.
bool waits_for_mutex(const ThreadCall& call) {
  const std::uint64_t operation = call.arguments[1] & FUTEX_CMD_MASK;
  return operation == FUTEX_LOCK_PI ||
         (operation == FUTEX_WAIT && static_cast<std::uint32_t>(call.arguments[2]) == 2 &&
          call.arguments[3] == 0);
}

}  // namespace

ByState Looker::look_at(std::span<const RunningTask> tasks, TimePoint now) {
  ByState looks;
  std::vector<FutexWait> futexes;
  std::vector<const RunningTask*> running;
  for (const RunningTask& task : tasks) {
    // The list is some microseconds old. Each look is at the thread as it is now.
    const Ticks since = task.cell->running_since.get();
    if (since == 0) continue;
    ++reads_;
    ThreadCall call = read_thread_call(task.thread_id);
    // A task that ended meanwhile had to run for that, and the sleep is not its own.
    if (task.cell->running_since.get() != since) {
      running.push_back(&task);
      continue;
    }
    faults_.calls = call.error;
    if (call.state == ThreadCall::State::unknown) {
      ++reads_;
      const std::optional<bool> is_running = is_thread_running(task.thread_id);
      if (!is_running) continue;
      call.state = *is_running ? ThreadCall::State::running : ThreadCall::State::asleep;
    }
    if (call.state == ThreadCall::State::running) {
      running.push_back(&task);
    } else if (call.number != SYS_futex) {
      ++looks.blocked;
    } else {
      // A condition variable has two neighbouring words, and its waiters are spread over both.
      futexes.push_back({call.arguments[0] / 8, task.thread_id, waits_for_mutex(call)});
    }
  }
  add_futex_waits(futexes, now, looks);
  for (const RunningTask* task : running) add_running(*task, looks);
  return looks;
}

void Looker::add_running(const RunningTask& task, ByState& looks) {
  // The kernel updates a running thread's times once a tick, so a short span would be mostly error.
  constexpr double kLeastBusySeconds = 0.1;
  Cell& cell = *task.cell;
  const double busy = cell.run.sum_seconds.get() - cell.nested_seconds.get() +
                      (task.goes_on() ? Clock::seconds(Clock::now() - task.since) : 0);
  SamplerNotes& notes = cell.sampler_notes;
  if (const double in_tasks = busy - notes.busy_seconds;
      in_tasks >= kLeastBusySeconds || notes.busy_seconds == 0) {
    ++reads_;
    const std::optional<ThreadTimes> times = read_thread_times(task.thread_id);
    if (times || task.goes_on()) faults_.times = times ? 0 : ENOENT;
    if (times) {
      const double cpu = 1e-9 * static_cast<double>(times->on_cpu_ns - notes.on_cpu_ns);
      // Waiting for a CPU before a task starts is not the task's, and cannot exceed its time off
      // one.
      const double waited =
          std::min(1e-9 * static_cast<double>(times->waiting_for_cpu_ns - notes.waiting_for_cpu_ns),
                   std::max(in_tasks - cpu, 0.0));
      notes = {busy, times->on_cpu_ns, times->waiting_for_cpu_ns,
               cpu + waited > 0 ? cpu / (cpu + waited) : notes.on_cpu_share};
    }
  }
  looks.cpu += notes.on_cpu_share;
  looks.runnable += 1 - notes.on_cpu_share;
}

void Looker::add_futex_waits(const std::vector<FutexWait>& waits, TimePoint now, ByState& looks) {
  constexpr std::chrono::milliseconds kRemembered{500};
  std::erase_if(futexes_, [&](const auto& entry) { return now - entry.second.seen > kRemembered; });
  for (const FutexWait& wait : waits) {
    Futex& futex = futexes_.try_emplace(wait.address, Futex{wait.thread, now}).first->second;
    // Two threads on one mutex are seen waiting only in turns. Any other word must have both at
    // once, since the memory of one thread's future is soon another's.
    if (futex.thread != wait.thread && (futex.seen == now || wait.as_for_a_mutex))
      futex.shared = now;
    futex.thread = wait.thread;
    futex.seen = now;
  }
  for (const FutexWait& wait : waits) {
    const bool shared = now - futexes_.at(wait.address).shared <= kRemembered;
    ++(!shared ? looks.blocked : wait.as_for_a_mutex ? looks.on_mutex : looks.on_shared);
  }
}

}  // namespace poolwatch::internal
