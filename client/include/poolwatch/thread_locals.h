#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "poolwatch/detail/export.h"

namespace poolwatch {

/// Keeps a thread-local watched. Once it is destroyed, its functions are no longer called.
class [[nodiscard]] ThreadLocalWatch {
 public:
  ThreadLocalWatch() = default;
  explicit ThreadLocalWatch(std::shared_ptr<void> registration)
      : registration_(std::move(registration)) {}

 private:
  std::shared_ptr<void> registration_;
};

/// Has every Executor and Probe look at a thread_local, yours or a library's, after each task. A
/// value that the task left set is counted under `name`, and cleared. Only thread-locals that are
/// registered here can be seen.
///
///     thread_local Session* session;
///     auto watch = poolwatch::watch_thread_local(
///         "session", [] { return session != nullptr; }, [] { session = nullptr; });
///
/// The functions run on the task's thread. Without `clear` the value stays, and is counted when it
/// is first left and whenever it has grown. `size` gives the bytes that it holds. A value that was
/// set before the task began, as by `on_thread_start`, is not the task's and is left alone.
///
/// Throws std::invalid_argument without a name or `is_set`, and past 64 different names.
POOLWATCH_API ThreadLocalWatch watch_thread_local(std::string name, std::function<bool()> is_set,
                                                  std::function<void()> clear = {},
                                                  std::function<std::size_t()> size = {});

}  // namespace poolwatch
