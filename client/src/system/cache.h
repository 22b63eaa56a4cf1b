#pragma once

#include <cstddef>
#include <cstdint>

namespace poolwatch::internal {

inline constexpr std::size_t kCacheLine = 64;

// Hints, which never fault. They take numbers, since the address may be past an object's end.

inline void prefetch_to_read(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

inline void prefetch_to_write(std::uintptr_t address) {
#if defined(__x86_64__)
  // The builtin gives this instruction only with -mprfchw, which a host's flags may lack.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

inline void prefetch_to_write(const void* line) {
  prefetch_to_write(reinterpret_cast<std::uintptr_t>(line));
}

}  // namespace poolwatch::internal
