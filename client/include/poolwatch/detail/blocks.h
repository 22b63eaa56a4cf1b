#pragma once

#include <cstddef>
#include <memory>

#include "poolwatch/detail/export.h"

/// Memory for what one thread makes and another destroys: boxed tasks and the state of futures.
/// malloc passes such blocks back one at a time, through a lock; these go back in batches.
namespace poolwatch::detail {

/// Aligned as by operator new. Throws std::bad_alloc.
POOLWATCH_API void* take_block(std::size_t bytes);
POOLWATCH_API void return_block(void* block, std::size_t bytes) noexcept;

template <typename T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <typename U>
  BlockAllocator(const BlockAllocator<U>& /*other*/) noexcept {}  // NOLINT(*-explicit-*)

  T* allocate(std::size_t count) {
    if constexpr (alignof(T) > alignof(std::max_align_t))
      return std::allocator<T>().allocate(count);
    return static_cast<T*>(take_block(count * sizeof(T)));
  }

  void deallocate(T* block, std::size_t count) noexcept {
    if constexpr (alignof(T) > alignof(std::max_align_t)) {
      return std::allocator<T>().deallocate(block, count);
    }
    return_block(block, count * sizeof(T));
  }

  friend bool operator==(const BlockAllocator&, const BlockAllocator&) = default;
};

}  // namespace poolwatch::detail
