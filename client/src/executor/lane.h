#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "client/src/executor/slot.h"

namespace poolwatch::internal {

/// The slot that a thread has claimed and not yet emptied; it keeps the slot from being reused.
struct Claim {
  void take(TakenTask& task) {
    slot.load(std::memory_order_relaxed)->empty_into(task);
    slot.store(nullptr, std::memory_order_release);
  }

  std::atomic<Slot*> slot{nullptr};
  /// Another thread was faster, so some time has passed.
  bool contended = false;
};

/// A first-in, first-out queue of any depth. The holder of the pool's lock pushes; any number of
/// threads claim, with one compare-and-swap and no lock. All but claim() and front() need the lock.
///
/// 1. Positions count up for ever. A task is at `position % kSlots` of the segment that the
///    directory gives for `position / kSlots`, and is there once the slot's stamp says so.
/// 2. Whoever moves `head_` past a position owns that task. It announces the slot in its Claim
///    first, so a segment is reused only once `head_` is past it and no Claim points into it.
/// 3. A slow claimer may look at a segment or directory that is out of date, so neither is freed
///    while the lane lives. It finds the wrong stamp, or zeros, and tries again. Memory goes back
///    to the system through madvise instead.
///
/// There is no lock-free push: the pool's lock costs a submitter the same two atomic instructions,
/// and makes capacity, shutdown and waking exact.
class Lane {
 public:
  static constexpr std::size_t kSlots = 256;

  enum class Outcome : std::uint8_t { claimed, empty, lost_race };

  /// Makes sure that the next push() has room. Returns false if there is no memory.
  bool reserve(const Arrival& arrival, std::span<const Claim* const> claims) {
    if (tail_ != reserved_until_ && (Slot::fits(arrival) || tail_annexes_ != nullptr)) [[likely]] {
      return true;
    }
    return extend(arrival, claims);
  }

  [[gnu::always_inline]] void push(const Arrival& arrival) {
    const std::size_t index = tail_ % kSlots;
    Slot& slot = tail_slots_[index];
    // A worker has the line from the last lap. Without this, the unlock would wait for it.
    if (index + kPrefetchSlots < kSlots) [[likely]] {
      prefetch_to_write(&slot + kPrefetchSlots);
    } else if (spare_ != nullptr) {
      prefetch_to_write(&(*spare_->slots)[index + kPrefetchSlots - kSlots]);
    }
    slot.fill(arrival, tail_annexes_ == nullptr ? nullptr : tail_annexes_ + index);
    slot.stamp.store(++tail_, std::memory_order_release);
  }

  /// Under the pool's lock `empty` is exact. Without it, it may only mean that a push is in
  /// progress.
  Outcome claim(Claim& claim) { return claim_at(head_.load(std::memory_order_acquire), claim); }

  /// As claim(), but a lane whose first task must run counts as empty.
  Outcome claim_to_evict(Claim& claim);

  /// Claims the first task only if it is overdue.
  bool claim_overdue(Claim& claim, Ticks timeout);

  /// Null if the lane is empty. Only `enqueued` and `deadline` may be read, and only under the
  /// lock.
  const Slot* front() const;

  /// When the first task came, if there is one. It needs no lock.
  std::optional<Ticks> first_enqueued() const;

  /// Sequentially consistent, as the partner of the claim: see Pool::wait_for_room().
  std::uint64_t claimed() const { return head_.load(); }
  std::uint64_t depth() const { return tail_ - claimed(); }

  /// Whether it holds more memory than a shallow queue needs.
  bool is_swollen() const { return warm_ > kKeptSegments; }

  /// Gives back memory that was not needed since the last call. Returns true if there is more to
  /// give: it does a little at a time, since submitters wait meanwhile.
  bool trim(std::span<const Claim* const> claims);

 private:
  static constexpr std::size_t kPrefetchSlots = 16;
  static constexpr std::size_t kKeptSegments = 8;
  static constexpr std::size_t kPageBytes = 4096;

  struct alignas(kPageBytes) Slots : std::array<Slot, kSlots> {};

  static constexpr std::size_t kAnnexBytes = kSlots * sizeof(Annex) + alignof(Annex);

  struct Segment {
    /// Null while it has none.
    Annex* annexes() const;

    std::unique_ptr<Slots> slots = std::make_unique<Slots>();
    /// Aligned by hand: glibc does not put an aligned block into the hole that one of its size has
    /// left, so each pool that came and went would add one to the heap.
    std::unique_ptr<std::byte[]> annex_bytes;
    /// In the list that it is on.
    Segment* next = nullptr;
    std::uint64_t number = 0;
  };

  struct Directory {
    explicit Directory(std::size_t size) : mask(size - 1), entries(size) {}
    std::atomic<Slot*>& operator[](std::uint64_t number) { return entries[number & mask]; }

    std::size_t mask;
    std::vector<std::atomic<Slot*>> entries;
  };

  /// Null unless the task at `position` is there.
  Slot* find(std::uint64_t position) const {
    Directory* directory = directory_.load(std::memory_order_acquire);
    if (directory == nullptr) return nullptr;
    Slot* slots = (*directory)[position / kSlots].load(std::memory_order_acquire);
    if (slots == nullptr) return nullptr;
    Slot* slot = &slots[position % kSlots];
    return slot->stamp.load(std::memory_order_acquire) == position + 1 ? slot : nullptr;
  }

  /// The slots come from the submitter's cache, which takes as long as ten short tasks.
  void prefetch_after(std::uint64_t position, const Slot* slot) const {
    const std::size_t index = position % kSlots;
    if (index + kPrefetchSlots < kSlots) [[likely]] {
      __builtin_prefetch(slot + kPrefetchSlots);
    } else {
      Directory& directory = *directory_.load(std::memory_order_acquire);
      const Slot* next = directory[position / kSlots + 1].load(std::memory_order_relaxed);
      if (next != nullptr) __builtin_prefetch(next + (index + kPrefetchSlots - kSlots));
    }
  }

  Outcome claim_at(std::uint64_t position, Claim& claim) {
    Slot* slot = find(position);
    if (slot == nullptr) {
      return head_.load(std::memory_order_acquire) == position ? Outcome::empty
                                                               : Outcome::lost_race;
    }
    claim.slot.store(slot, std::memory_order_release);
    if (head_.compare_exchange_strong(position, position + 1)) [[likely]] {
      prefetch_after(position, slot);
      return Outcome::claimed;
    }
    claim.slot.store(nullptr, std::memory_order_release);
    return Outcome::lost_race;
  }

  bool extend(const Arrival& arrival, std::span<const Claim* const> claims) noexcept;
  void append_segment(std::span<const Claim* const> claims);
  void widen_directory();
  void reclaim(std::span<const Claim* const> claims);

  // The claimers' line.
  alignas(2 * kCacheLine) std::atomic<std::uint64_t> head_{0};
  std::atomic<Directory*> directory_{nullptr};

  // Guarded by the pool's lock.
  alignas(2 * kCacheLine) std::uint64_t tail_ = 0;
  std::uint64_t reserved_until_ = 0;
  Slot* tail_slots_ = nullptr;
  Annex* tail_annexes_ = nullptr;
  Segment* oldest_ = nullptr;  // In use, oldest first, up to newest_.
  Segment* newest_ = nullptr;
  Segment* spare_ = nullptr;     // Free, with their memory.
  Segment* released_ = nullptr;  // Free, without.
  std::size_t in_use_ = 0;
  std::size_t warm_ = 0;         // In use or spare.
  std::size_t most_in_use_ = 0;  // Since the last trim.
  std::vector<std::unique_ptr<Segment>> segments_;
  std::vector<std::unique_ptr<Directory>> directories_;
};

}  // namespace poolwatch::internal
