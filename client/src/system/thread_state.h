#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

/// What the kernel tells a process of its own threads, without privilege and without disturbing
/// them.
namespace poolwatch::internal {

/// From /proc/self/task/TID/syscall.
struct ThreadCall {
  enum class State : std::uint8_t {
    /// See `error`: EACCES after setuid, ENOENT if the thread has ended or there is no /proc.
    unknown,
    /// On a CPU, or waiting for one.
    running,
    asleep,
  };

  State state = State::unknown;
  int error = 0;
  // If asleep. The number is -1 outside a system call, as in a page fault.
  std::int64_t number = -1;
  std::array<std::uint64_t, 6> arguments{};
  std::uint64_t stack_pointer = 0;
  std::uint64_t program_counter = 0;
};

ThreadCall read_thread_call(pid_t thread);

/// Whether the thread is on a CPU or waiting for one. It works where read_thread_call() is denied.
std::optional<bool> is_thread_running(pid_t thread);

/// From /proc/self/task/TID/schedstat: totals since the thread began.
struct ThreadTimes {
  std::uint64_t on_cpu_ns = 0;
  std::uint64_t waiting_for_cpu_ns = 0;
  /// How often it was given a CPU.
  std::uint64_t turns = 0;
};

std::optional<ThreadTimes> read_thread_times(pid_t thread);

}  // namespace poolwatch::internal
