#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <string>
#include <utility>

#include "poolwatch/probe.h"

namespace poolwatch {

/// Measures the work that is given to a oneTBB task_arena through it.
///
///     poolwatch::ProbedArena render(arena, "render");
///     render.enqueue([] { ... });
///
/// A parallel algorithm inside a task is part of that task. TBB cannot change the concurrency of an
/// arena in use, so a resize is refused.
class ProbedArena {
 public:
  /// `max_threads` defaults to the arena's concurrency. The arena must outlive this.
  ProbedArena(::tbb::task_arena& arena, std::string name, ProbeOptions options = {})
      : arena_(arena), probe_(std::move(name), with_size_of(arena, std::move(options))) {}

  /// As task_arena::enqueue().
  template <typename F>
  void enqueue(F&& task, ProbeTaskOptions options = {}) {
    arena_.enqueue(probe_.wrap(options, std::forward<F>(task)));
  }

  /// The same, as one of the group's tasks. If that is cancelled first, it counts as `dropped`.
  template <typename F>
  void enqueue(F&& task, ::tbb::task_group& group, ProbeTaskOptions options = {}) {
    arena_.enqueue(group.defer(probe_.wrap(options, std::forward<F>(task))));
  }

  /// As task_arena::execute(). The task's wait is that for a place in the arena.
  template <typename F>
  decltype(auto) execute(F&& task, ProbeTaskOptions options = {}) {
    return arena_.execute(probe_.wrap(options, [&task]() -> decltype(auto) { return task(); }));
  }

  Probe& probe() { return probe_; }

 private:
  static ProbeOptions with_size_of(const ::tbb::task_arena& arena, ProbeOptions options) {
    if (!options.max_threads) options.max_threads = arena.max_concurrency();
    return options;
  }

  ::tbb::task_arena& arena_;
  Probe probe_;
};

}  // namespace poolwatch
