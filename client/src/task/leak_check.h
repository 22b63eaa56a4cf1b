#pragma once

#include <cstdint>
#include <string_view>

#include "client/src/measure/meter.h"
#include "client/src/task/error_sink.h"

/// Looks at the calling thread's watched thread-locals around a task.
namespace poolwatch::internal {

/// Notes which are set already, and so are not the coming task's doing. A Probe calls it before
/// each task. A worker with a start hook calls it when the watches change; only tasks run on it
/// since.
void note_thread_locals(const ErrorSink& errors) noexcept;

/// Counts and clears what the task left, and returns how many values that was.
std::uint32_t find_leaks(Meter& meter, Cell& cell, std::string_view tag,
                         const ErrorSink& errors) noexcept;

}  // namespace poolwatch::internal
