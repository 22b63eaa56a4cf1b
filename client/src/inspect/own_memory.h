#pragma once

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace poolwatch::internal::inspect {

using Address = std::uint64_t;

/// Copies this process's memory through the kernel, so that an address that is not mapped, or no
/// longer, ends the copy instead of the process. Returns the bytes copied. Async-signal-safe.
inline std::size_t copy_memory(Address from, void* to, std::size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};  // NOLINT(performance-no-int-to-ptr)
  const long copied =
      ::syscall(SYS_process_vm_readv, ::syscall(SYS_gettid), &local, 1L, &remote, 1L, 0L);
  return copied > 0 ? static_cast<std::size_t>(copied) : 0;
}

template <typename T>
std::optional<T> peek(Address from) {
  T value{};
  if (copy_memory(from, &value, sizeof value) != sizeof value) return std::nullopt;
  return value;
}

}  // namespace poolwatch::internal::inspect
