#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "client/src/executor/lane.h"

namespace poolwatch::internal {

/// A pool's waiting tasks: a Lane for each priority. Every method but claim(),
/// glance_at_depth() and oldest_enqueued() needs the pool's lock.
class TaskQueue {
 public:
  static constexpr std::size_t kLanes = 3;
  /// A lower priority that has been passed over this often gets the worker's next turn.
  static constexpr std::uint8_t kMostPasses = 16;

  /// What a thread needs in order to take tasks. It must be attached while it does.
  struct Reader : Claim {
    std::array<std::uint8_t, kLanes> passes{};
  };

  void attach(const Reader& reader) { readers_.push_back(&reader); }
  void detach(const Reader& reader);

  /// Makes sure that push() has room. Returns false if there is no memory.
  bool reserve(const Arrival& arrival) { return lane(arrival.priority).reserve(arrival, readers_); }

  [[gnu::always_inline]] void push(const Arrival& arrival) {
    if (arrival.priority != Priority::normal && !prioritized_.load(std::memory_order_relaxed))
        [[unlikely]] {
      prioritized_.store(true, std::memory_order_relaxed);
    }
    lane(arrival.priority).push(arrival);
    pushed_.store(pushed() + 1, std::memory_order_relaxed);
  }

  /// Claims the task whose turn it is. Under the lock it fails only if the queue is empty.
  /// With `back_off`, it pauses after losing a race.
  bool claim(Reader& reader, bool back_off = false) {
    if (!prioritized_.load(std::memory_order_relaxed)) [[likely]] {
      const Lane::Outcome outcome = lane(Priority::normal).claim(reader);
      if (outcome != Lane::Outcome::lost_race) return outcome == Lane::Outcome::claimed;
      return claim_slowly(reader, back_off, outcome);
    }
    return claim_slowly(reader, back_off, claim_once(reader));
  }

  /// The oldest task of the lowest priority, if that is not above `highest`.
  bool claim_lowest(Reader& reader, Priority highest);
  /// A task that is first in its lane, and overdue.
  bool claim_overdue(Reader& reader, Ticks timeout);
  bool has_overdue(Ticks timeout) const;

  /// No less than the depth. It spares a submitter the cache line that the workers write.
  std::uint64_t depth_bound() const { return pushed() - seen_claimed_; }
  std::uint64_t depth();
  /// Tasks that pass meanwhile never make it too high.
  std::int64_t glance_at_depth() const;

  std::optional<Ticks> oldest_enqueued() const;
  bool is_swollen() const;
  /// See Lane::trim().
  bool trim();

 private:
  Lane& lane(Priority priority) { return lanes_[std::to_underlying(priority)]; }
  std::uint64_t pushed() const { return pushed_.load(std::memory_order_relaxed); }
  bool claim_slowly(Reader& reader, bool back_off, Lane::Outcome outcome);
  Lane::Outcome claim_once(Reader& reader);

  std::atomic<std::uint64_t> pushed_{0};
  std::uint64_t seen_claimed_ = 0;
  std::vector<const Claim*> readers_;

  /// Until a task has had another priority, only the normal lane is looked at.
  alignas(2 * kCacheLine) std::atomic<bool> prioritized_{false};
  std::array<Lane, kLanes> lanes_;
};

}  // namespace poolwatch::internal
