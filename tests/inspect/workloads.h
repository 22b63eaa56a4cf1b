#pragma once

#include <atomic>

/// What the subject's tasks do. They are apart so that they can be compiled in several ways.
namespace workload {

/// Tasks go on until this is set and this descriptor is readable.
inline std::atomic<bool> released{false};
inline int release_fd = -1;
/// System calls that were made, and those of them that failed or returned early.
inline std::atomic<long> calls{0};
inline std::atomic<long> disturbed{0};

using Task = void (*)();
/// Null if there is none of that name.
Task find(const char* name);

}  // namespace workload
