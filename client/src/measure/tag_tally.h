#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "client/src/measure/tag.h"

namespace poolwatch::internal {

/// One thread's counts by tag since it last handed them to the pool's TagTable. It spares tagged
/// tasks the table's lock.
class TagTally {
 public:
  struct Entry {
    Tag tag;
    std::size_t hash = 0;
    TagCounts counts;
  };

  /// Returns true when the tally is full, and must be handed over before the next call.
  bool add(std::string_view tag, const TagCounts& counts) {
    const std::size_t hash = std::hash<std::string_view>()(tag);
    for (std::size_t at = hash;; ++at) {
      std::uint8_t& position = index_[at % index_.size()];
      if (position == 0) {
        entries_[size_] = {Tag(tag), hash, counts};
        position = ++size_;
        return size_ == entries_.size();
      }
      if (Entry& entry = entries_[position - 1]; entry.hash == hash && entry.tag.view() == tag) {
        entry.counts += counts;
        return false;
      }
    }
  }

  std::span<const Entry> entries() const { return {entries_.data(), size_}; }

  void clear() {
    index_ = {};
    size_ = 0;
  }

 private:
  /// Open addressing: a position in entries_ plus one, or 0.
  std::array<std::uint8_t, 512> index_{};
  std::uint8_t size_ = 0;
  std::array<Entry, 128> entries_;
};

}  // namespace poolwatch::internal
