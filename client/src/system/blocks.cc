#include "poolwatch/detail/blocks.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <array>
#include <bit>
#include <mutex>
#include <new>
#include <vector>

#include "client/src/system/cache.h"
#include "client/src/system/fork.h"
#include "client/src/system/lock.h"
#include "client/src/system/thread_owned.h"

namespace poolwatch {
namespace internal {
namespace {

/// Sizes are rounded up to a power of two, from 64 bytes to 2 KiB. Larger blocks are not kept.
constexpr std::size_t kBlockSizes = 6;
constexpr std::size_t kSmallestBlock = 64;
constexpr std::size_t kLargestBlock = kSmallestBlock << (kBlockSizes - 1);
/// Of each size that has been used, a thread keeps at most one batch, and the process this much.
constexpr std::size_t kBatchBlocks = 32;
constexpr std::size_t kDepotBytes = std::size_t{512} * 1024;

std::size_t size_index(std::size_t bytes) { return std::bit_width((bytes - 1) / kSmallestBlock); }

/// So that AddressSanitizer still sees a use of a block that was returned.
void hide([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes,
          [[maybe_unused]] bool hidden) {
#ifdef __SANITIZE_ADDRESS__
  hidden ? __asan_poison_memory_region(block, bytes) : __asan_unpoison_memory_region(block, bytes);
#endif
}

struct BlockBatch {
  void free_all() {
    while (count > 0) ::operator delete(blocks[--count]);
  }

  std::array<void*, kBatchBlocks> blocks{};
  std::size_t count = 0;
};

/// Full batches, on their way from the threads that return blocks to those that take them.
class BlockDepot {
 public:
  void refill(std::size_t size, BlockBatch& empty) {
    const std::lock_guard lock(lock_);
    if (batches_[size].empty()) return;
    empty = batches_[size].back();
    batches_[size].pop_back();
  }

  void take_in(std::size_t size, BlockBatch& full) {
    std::unique_lock lock(lock_);
    if (batches_[size].size() * kBatchBlocks * (kSmallestBlock << size) < kDepotBytes) {
      batches_[size].push_back(full);
      full.count = 0;
    }
    lock.unlock();
    full.free_all();
  }

 private:
  Lock lock_;
  std::array<std::vector<BlockBatch>, kBlockSizes> batches_;
};

struct OwnBlocks : std::array<BlockBatch, kBlockSizes> {
  ~OwnBlocks() {
    for (BlockBatch& batch : *this) batch.free_all();
  }
};

}  // namespace
}  // namespace internal

void* detail::take_block(std::size_t bytes) {
  using namespace internal;
  if (bytes > kLargestBlock) return ::operator new(bytes);
  const std::size_t size = size_index(bytes);
  BlockBatch& own = ThreadOwned<OwnBlocks>::get()[size];
  if (own.count == 0) PerProcess<BlockDepot>::get().refill(size, own);
  if (own.count == 0) return ::operator new(kSmallestBlock << size);
  void* block = own.blocks[--own.count];
  hide(block, bytes, false);
  // The next one is in the cache of the thread that returned it.
  for (std::size_t at = 0; own.count > 0 && at < bytes; at += kCacheLine) {
    prefetch_to_write(static_cast<const std::byte*>(own.blocks[own.count - 1]) + at);
  }
  return block;
}

void detail::return_block(void* block, std::size_t bytes) noexcept {
  using namespace internal;
  if (bytes > kLargestBlock || ThreadOwned<OwnBlocks>::is_past_its_end()) {
    return ::operator delete(block);
  }
  try {
    const std::size_t size = size_index(bytes);
    BlockBatch& own = ThreadOwned<OwnBlocks>::get()[size];
    if (own.count == kBatchBlocks) PerProcess<BlockDepot>::get().take_in(size, own);
    hide(block, bytes, true);
    own.blocks[own.count++] = block;
  } catch (const std::bad_alloc&) {
    ::operator delete(block);
  }
}

}  // namespace poolwatch
