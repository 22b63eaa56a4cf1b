#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "client/src/measure/tag.h"
#include "client/src/system/clock.h"
#include "poolwatch/task_local.h"

namespace poolwatch::internal {

struct TaskLocalValue {
  std::uint64_t key;
  std::shared_ptr<void> value;
  /// Set if the value travels to the tasks that are submitted under it.
  detail::TaskLocalKey::Copy copy;
};
using TaskLocals = std::vector<TaskLocalValue>;

/// What a thread knows of the task that it is running. Frames nest, when a task runs another
/// inline.
struct TaskFrame {
  /// Destroys the task-locals, newest first, and any that their destructors set.
  void end_locals();

  /// It must outlast the task.
  void set_tag(const Tag& its) { tag = its.view().empty() ? nullptr : &its; }
  std::string_view tag_text() const { return tag != nullptr ? tag->view() : std::string_view(); }

  TaskFrame* outer = nullptr;
  const Tag* tag = nullptr;
  bool failed = false;
  /// Under WhenFull::caller_runs.
  bool runs_in_caller = false;
  /// Thread-locals that it left set.
  std::uint32_t leaks = 0;
  TaskLocals locals;
  Ticks started = 0;
  /// Negative if unknown.
  Ticks waited = -1;
};

struct ThreadContext {
  TaskFrame* frame = nullptr;
  /// The pool that this thread is a worker of.
  const void* employer = nullptr;
  /// The pool whose rejected task this thread is disposing of.
  const void* disposing_for = nullptr;
  /// The pool in which this thread has just seen room, and a turn, for a task that must not be
  /// refused because another submitter was quicker.
  const void* saw_room_in = nullptr;
};
inline constinit thread_local ThreadContext this_thread_context;

/// Whether the process has ever had a TaskLocal that travels. Until then a submitter need not look.
inline constinit std::atomic<bool> task_locals_travel{false};

/// Copies of the caller's travelling values.
TaskLocals locals_to_inherit();

}  // namespace poolwatch::internal
