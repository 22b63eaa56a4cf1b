#pragma once

#include <string_view>

#include "poolwatch/detail/export.h"

/// About the task that the calling thread is running, on an Executor or under a Probe.
namespace poolwatch::this_task {

/// Counts the task as an error though it returns normally. Outside a task it does nothing.
POOLWATCH_API void mark_failed() noexcept;

/// Valid until the task ends. Empty if it has no tag, and outside a task.
POOLWATCH_API std::string_view tag() noexcept;

}  // namespace poolwatch::this_task
