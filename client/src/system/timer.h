#pragma once

#include <functional>

#include "client/src/system/clock.h"

namespace poolwatch::internal {

/// Runs `action` at `when` on the process's one timer thread, which starts at first need. There is
/// no cancelling: an action holds a weak_ptr and checks whether it is still wanted. Returns false
/// if the system has no thread or memory for it.
[[nodiscard]] bool run_at(TimePoint when, std::function<void()> action) noexcept;

}  // namespace poolwatch::internal
