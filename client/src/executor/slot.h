#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include "client/src/executor/queued_task.h"
#include "client/src/system/cache.h"

namespace poolwatch::internal {

/// Raw room for a task that does not fit its slot.
struct alignas(kCacheLine) Annex {
  /// Calls `fetch` on the lines that a task like this one would use, some annexes further on. The
  /// next tasks are mostly like the last, and an address past the end does no harm.
  template <typename Fetch>
  void prefetch_ahead(Fetch fetch) const {
    constexpr std::size_t kAhead = 6;
    const std::uintptr_t later = reinterpret_cast<std::uintptr_t>(this) + kAhead * sizeof(Annex);
    for (std::size_t at = 0; at < offsetof(Annex, body) + ops->size; at += kCacheLine) {
      fetch(later + at);
    }
    for (std::size_t at = offsetof(Annex, extras); at < offsetof(Annex, extras) + extras_size;
         at += kCacheLine) {
      fetch(later + at);
    }
  }

  /// Most extras are a tag alone. That is one line instead of two, and the worker need not write to
  /// it, as it would to move the rest out.
  void put_extras(TaskExtras* from) {
    if (from == nullptr) {
      extras_size = 0;
    } else if (!from->on_rejected && from->locals.empty()) {
      extras_size = sizeof(Tag);
      ::new (extras) Tag(from->tag);
    } else {
      extras_size = sizeof(TaskExtras);
      ::new (extras) TaskExtras(std::move(*from));
    }
  }

  void take_extras(std::optional<TaskExtras>& to) {
    if (extras_size == sizeof(Tag)) {
      to.emplace(*std::launder(reinterpret_cast<Tag*>(extras)));
    } else if (extras_size != 0) {
      auto* whole = std::launder(reinterpret_cast<TaskExtras*>(extras));
      to.emplace(std::move(*whole));
      whole->~TaskExtras();
    }
  }

  const TaskOps* ops;
  std::size_t extras_size;
  alignas(std::max_align_t) std::byte body[detail::kLargeBodyBytes];
  alignas(kCacheLine) std::byte extras[sizeof(TaskExtras)];
};

/// One queued task, in one cache line.
struct alignas(kCacheLine) Slot {
  static bool fits(const Arrival& arrival) {
    return arrival.task.ops->size <= detail::kSmallBodyBytes && arrival.extras == nullptr;
  }

  /// `room` is used only if the task does not fit. The source's body is left to be destroyed.
  void fill(const Arrival& arrival, Annex* room) {
    // Partner: Lane::first_enqueued(), which may still be looking from the last lap.
    std::atomic_ref(enqueued).store(arrival.enqueued, std::memory_order_release);
    deadline = arrival.deadline;
    if (fits(arrival)) [[likely]] {
      ops = arrival.task.ops;
      move_body(body, arrival.task);
      return;
    }
    ops = nullptr;
    annex = room;
    room->ops = arrival.task.ops;
    room->put_extras(arrival.extras);
    move_body(room->body, arrival.task);
    room->prefetch_ahead([](std::uintptr_t line) { prefetch_to_write(line); });
  }

  /// Leaves `enqueued` and `deadline` as they are: the pool may be looking at them.
  void empty_into(TakenTask& task) {
    task.enqueued = enqueued;
    task.deadline = deadline;
    TaskRef source{ops, body};
    if (ops == nullptr) [[unlikely]] {
      annex->prefetch_ahead([](std::uintptr_t line) { prefetch_to_read(line); });
      source = {annex->ops, annex->body};
      annex->take_extras(task.extras);
    }
    task.ops = source.ops;
    move_body(task.body, source);
    destroy_body(source);
  }

  /// The task's position in its lane, plus one. Storing it publishes the rest.
  std::atomic<std::uint64_t> stamp{0};
  /// Null if the task is in its annex.
  const TaskOps* ops = nullptr;
  Ticks enqueued = 0;
  TimePoint deadline;
  union {
    alignas(std::max_align_t) std::byte body[detail::kSmallBodyBytes];
    Annex* annex = nullptr;
  };
};
static_assert(sizeof(Slot) == kCacheLine);

}  // namespace poolwatch::internal
