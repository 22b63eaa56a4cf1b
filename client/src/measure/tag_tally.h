#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "client/src/measure/published.h"
#include "client/src/measure/tag.h"

namespace poolwatch::internal {

/// One thread's counts by tag, on their way to the pool's TagTable.
///
/// 1. Only that thread changes which tags are here, and under its cell's lock. So it finds them,
///    and counts, without.
/// 2. Counts only rise. Whoever holds the lock may hand over what they have gained.
class TagTally {
 public:
  /// For the owner. Returns false, and counts nothing, if the tag is not here.
  bool add(const Tag& tag, const TagCounts& counts) {
    const std::uint8_t position = place_of(tag);
    if (position == 0) return false;
    Entry& entry = entries_[position - 1];
    entry.ok.add(counts.ok);
    entry.failed.add(counts.failed);
    entry.leaks.add(counts.leaks);
    entry.busy_seconds.add(counts.busy_seconds);
    additions_.add(1);
    return true;
  }

  bool is_full() const { return size_ == entries_.size(); }
  bool has_news() const { return additions_.get() != additions_handed_; }

  /// For the owner, and a tag that is not here. It must not be full.
  void insert(const Tag& tag) {
    std::construct_at(&entries_[size_], tag);
    place_of(tag) = ++size_;
  }

  /// Calls `take` with each tag that has gained since the last time, and its gain.
  template <typename Take>
  void hand_over(Take take) {
    const std::uint64_t additions = additions_.get();
    for (Entry& entry : std::span(entries_).first(size_)) {
      const TagCounts now{.ok = entry.ok.get(),
                          .failed = entry.failed.get(),
                          .leaks = entry.leaks.get(),
                          .busy_seconds = entry.busy_seconds.get()};
      const TagCounts before = std::exchange(entry.handed, now);
      if (now == before) continue;
      take(entry.tag.view(), TagCounts{.ok = now.ok - before.ok,
                                       .failed = now.failed - before.failed,
                                       .leaks = now.leaks - before.leaks,
                                       .busy_seconds = now.busy_seconds - before.busy_seconds});
    }
    additions_handed_ = additions;
  }

  /// For the owner, after hand_over().
  void clear() {
    index_ = {};
    size_ = 0;
  }

 private:
  struct Entry {
    Entry() = default;
    explicit Entry(const Tag& its) : tag(its) {}

    Tag tag;
    Published<std::uint64_t> ok;
    Published<std::uint64_t> failed;
    Published<std::uint64_t> leaks;
    Published<double> busy_seconds;
    TagCounts handed;
  };
  static constexpr int kIndexBits = 9;

  /// The tag's place in the index, or the empty one that it would get.
  std::uint8_t& place_of(const Tag& tag) {
    constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
    std::uint64_t mix = 0;
    for (std::size_t i = 0; i < Tag::kWords; ++i)
      mix ^= std::rotl(tag.word(i), static_cast<int>(5 * i));
    for (std::size_t at = (mix ^ mix >> 32) * kGolden >> (64 - kIndexBits);; ++at) {
      std::uint8_t& position = index_[at % index_.size()];
      if (position == 0 || entries_[position - 1].tag == tag) return position;
    }
  }

  /// Open addressing: a position in entries_ plus one, or 0.
  std::array<std::uint8_t, 1 << kIndexBits> index_{};
  std::uint8_t size_ = 0;
  Published<std::uint64_t> additions_;
  std::uint64_t additions_handed_ = 0;
  std::array<Entry, 128> entries_;
};

}  // namespace poolwatch::internal
