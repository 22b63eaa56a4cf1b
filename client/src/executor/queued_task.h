#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "client/src/measure/tag.h"
#include "client/src/task/frame.h"
#include "poolwatch/detail/erased_task.h"
#include "poolwatch/task.h"

namespace poolwatch::internal {

using detail::TaskOps;
using detail::TaskRef;

inline constexpr TimePoint kNoDeadline = TimePoint::max();
/// Stands for TaskOptions::must_run, for which a queue slot has no other room.
inline constexpr TimePoint kMustRun = kNoDeadline - TimePoint::duration(1);

/// What only some tasks have. It travels beside the queue slot, so the others do not pay for it.
struct TaskExtras {
  explicit TaskExtras(const Tag& its) : tag(its) {}
  explicit TaskExtras(std::string_view text) : tag(text) {}

  Tag tag;
  std::function<void(const Rejected&)> on_rejected;
  TaskLocals locals;
};

inline void destroy_body(TaskRef task) {
  if (task.ops->destroy != nullptr) task.ops->destroy(task.body);
}

/// Leaves the source to be destroyed.
inline void move_body(void* to, TaskRef from) {
  if (from.ops->move != nullptr) {
    from.ops->move(to, from.body);
  } else if (from.ops->size <= detail::kSmallBodyBytes) [[likely]] {
    std::memcpy(to, from.body, detail::kSmallBodyBytes);
  } else {
    std::memcpy(to, from.body, from.ops->size);
  }
}

/// A task on its way into the queue.
struct Arrival {
  std::string_view tag() const { return extras != nullptr ? extras->tag.view() : ""; }

  TaskRef task{};
  TaskExtras* extras = nullptr;
  Ticks enqueued = 0;
  TimePoint deadline = kNoDeadline;
  Priority priority = Priority::normal;
};

/// A task that has left the queue. Whoever holds it runs or rejects it, and then destroys the body.
struct TakenTask {  // NOLINT(*-member-init): the body is raw storage.
  TaskRef ref() { return {ops, body}; }
  std::string_view tag() const { return extras ? extras->tag.view() : ""; }

  const TaskOps* ops = nullptr;
  Ticks enqueued = 0;
  TimePoint deadline = kNoDeadline;
  alignas(std::max_align_t) std::byte body[detail::kLargeBodyBytes];
  std::optional<TaskExtras> extras;
};

/// Whether a task may no longer start. A `timeout` of 0 is none.
inline bool is_overdue(Ticks enqueued, TimePoint deadline, Ticks timeout) {
  return (timeout > 0 && deadline != kMustRun && Clock::now() - enqueued > timeout) ||
         (deadline < kMustRun && std::chrono::steady_clock::now() > deadline);
}

}  // namespace poolwatch::internal
