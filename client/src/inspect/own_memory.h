#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "proto/unique_fd.h"

namespace poolwatch::internal::inspect {

using Address = std::uint64_t;

/// While it lives, the calling thread copies through /proc/self/mem instead. That is for work that
/// nobody asked for: a seccomp filter may answer process_vm_readv by killing the process. Only one
/// thread ever has one.
class CopyingByFile {
 public:
  CopyingByFile() {
    fd_.store(file_.get());
    thread_.store(::syscall(SYS_gettid));
  }
  CopyingByFile(const CopyingByFile&) = delete;
  CopyingByFile& operator=(const CopyingByFile&) = delete;
  ~CopyingByFile() { thread_.store(0); }

  /// The file, or -1 if it cannot be opened; nothing unless `thread` is to use it.
  static std::optional<int> file_of(long thread) {
    return thread_.load() == thread ? std::optional(fd_.load()) : std::nullopt;
  }

 private:
  const contract::UniqueFd file_{::open("/proc/self/mem", O_RDONLY | O_CLOEXEC)};
  static inline constinit std::atomic<int> fd_{-1};
  static inline constinit std::atomic<long> thread_{0};
};

/// Copies this process's memory through the kernel, so that an address that is not mapped, or no
/// longer, ends the copy instead of the process. Returns the bytes copied. Async-signal-safe.
inline std::size_t copy_memory(Address from, void* to, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};  // NOLINT(performance-no-int-to-ptr)
  const long thread = ::syscall(SYS_gettid);
  const std::optional<int> file = CopyingByFile::file_of(thread);
  const long copied = file ? ::syscall(SYS_pread64, *file, to, size, from)
                           : ::syscall(SYS_process_vm_readv, thread, &local, 1L, &remote, 1L, 0L);
  return copied > 0 ? static_cast<std::size_t>(copied) : 0;
}

template <typename T>
std::optional<T> peek(Address from) {
  T value{};
  if (copy_memory(from, &value, sizeof value) != sizeof value) return std::nullopt;
  return value;
}

}  // namespace poolwatch::internal::inspect
