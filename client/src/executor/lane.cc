#include "client/src/executor/lane.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace poolwatch::internal {

Annex* Lane::Segment::annexes() const {
  void* start = annex_bytes.get();
  if (start == nullptr) return nullptr;
  std::size_t room = kAnnexBytes;
  return static_cast<Annex*>(std::align(alignof(Annex), kSlots * sizeof(Annex), start, room));
}

Lane::Outcome Lane::claim_to_evict(Claim& claim) {
  const std::uint64_t position = claimed();
  const Slot* slot = find(position);
  if (slot != nullptr && slot->deadline == kMustRun) return Outcome::empty;
  return claim_at(position, claim);
}

bool Lane::claim_overdue(Claim& claim, Ticks timeout) {
  for (std::uint64_t position = claimed(); position != tail_; position = claimed()) {
    const Slot* slot = find(position);
    if (!is_overdue(slot->enqueued, slot->deadline, timeout)) return false;
    if (claim_at(position, claim) == Outcome::claimed) return true;
  }
  return false;
}

const Slot* Lane::front() const { return find(claimed()); }

std::optional<Ticks> Lane::first_enqueued() const {
  for (;;) {
    const std::uint64_t position = claimed();
    Slot* slot = find(position);
    if (slot != nullptr) {
      const Ticks enqueued = std::atomic_ref(slot->enqueued).load(std::memory_order_acquire);
      // The task may have been claimed meanwhile: waiting for the head to stand still could take as
      // long as the whole queue. A slot that is being reused gives a later task's time, and one
      // that was given back has no stamp.
      if (slot->stamp.load(std::memory_order_acquire) == position + 1) return enqueued;
    } else if (claimed() == position) {
      return std::nullopt;
    }
  }
}

[[gnu::noinline]] bool Lane::extend(const Arrival& arrival,
                                    std::span<const Claim* const> claims) noexcept {
  try {
    if (tail_ == reserved_until_) append_segment(claims);
    if (!Slot::fits(arrival) && !newest_->annex_bytes) {
      newest_->annex_bytes = std::make_unique_for_overwrite<std::byte[]>(kAnnexBytes);
    }
    tail_annexes_ = newest_->annexes();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void Lane::append_segment(std::span<const Claim* const> claims) {
  // Reclaiming reads every worker's Claim, so with many workers it waits for several segments.
  if (spare_ == nullptr && oldest_ != nullptr &&
      claimed() / kSlots > oldest_->number + std::min(claims.size() / 32, kKeptSegments / 2)) {
    reclaim(claims);
  }
  const std::uint64_t number = tail_ / kSlots;
  const Directory* directory = directory_.load(std::memory_order_relaxed);
  if (directory == nullptr || (oldest_ != nullptr && number - oldest_->number > directory->mask)) {
    widen_directory();
  }
  if (spare_ == nullptr) {
    if (released_ == nullptr) released_ = segments_.emplace_back(std::make_unique<Segment>()).get();
    spare_ = std::exchange(released_, released_->next);
    spare_->next = nullptr;
    ++warm_;
  }

  Segment* segment = std::exchange(spare_, spare_->next);
  segment->next = nullptr;
  segment->number = number;
  (oldest_ == nullptr ? oldest_ : newest_->next) = segment;
  newest_ = segment;
  most_in_use_ = std::max(most_in_use_, ++in_use_);
  tail_slots_ = segment->slots->data();
  tail_annexes_ = segment->annexes();
  reserved_until_ = tail_ + kSlots;
  (*directories_.back())[number].store(tail_slots_, std::memory_order_release);
}

void Lane::widen_directory() {
  const std::size_t size = directories_.empty() ? 16 : 2 * directories_.back()->entries.size();
  Directory& wider = *directories_.emplace_back(std::make_unique<Directory>(size));
  for (const Segment* segment = oldest_; segment != nullptr; segment = segment->next) {
    wider[segment->number].store(segment->slots->data(), std::memory_order_relaxed);
  }
  directory_.store(&wider, std::memory_order_release);
}

void Lane::reclaim(std::span<const Claim* const> claims) {
  // The head first: whoever moved it had announced its slot before.
  const std::uint64_t first_unfinished = claimed() / kSlots;
  const std::uint64_t oldest = oldest_ == nullptr ? first_unfinished : oldest_->number;
  std::uint64_t keep_from = first_unfinished;
  for (const Claim* claim : claims) {
    const Slot* slot = claim->slot.load(std::memory_order_acquire);
    if (slot == nullptr) continue;
    // A slot of another lane, or one that is about to lose its race, at worst keeps more.
    const std::uint64_t number = (slot->stamp.load(std::memory_order_relaxed) - 1) / kSlots;
    if (number >= oldest && number < keep_from) keep_from = number;
  }
  while (oldest_ != nullptr && oldest_->number < keep_from) {
    Segment* done = std::exchange(oldest_, oldest_->next);
    done->next = std::exchange(spare_, done);
    --in_use_;
  }
}

bool Lane::trim(std::span<const Claim* const> claims) {
  constexpr int kSegmentsAtATime = 64;
  reclaim(claims);
  const std::size_t keep = std::max(kKeptSegments, most_in_use_);
  for (int count = 0; warm_ > keep && spare_ != nullptr; ++count) {
    if (count == kSegmentsAtATime) return true;
    Segment* segment = std::exchange(spare_, spare_->next);
    segment->next = std::exchange(released_, segment);
    segment->annex_bytes.reset();
    // With larger pages the range would be rounded up, into somebody else's memory.
    if (::sysconf(_SC_PAGESIZE) == kPageBytes) {
      ::madvise(segment->slots.get(), sizeof(Slots), MADV_DONTNEED);
    }
    --warm_;
  }
  most_in_use_ = in_use_;
  return false;
}

}  // namespace poolwatch::internal
