#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "proto/limits.h"

namespace poolwatch::internal {

/// A tag's text in a fixed space, so that carrying one allocates nothing.
class Tag {
 public:
  static constexpr std::size_t kWords = (1 + contract::kMaxTagBytes) / sizeof(std::uint64_t);

  Tag() = default;
  /// Too long a text is cut, and ends in a hash of the whole so that two stay two.
  explicit Tag(std::string_view text) {
    if (text.size() > text_.size()) [[unlikely]] {
      shorten(text);
    } else {
      size_ = static_cast<std::uint8_t>(text.copy(text_.data(), text.size()));
    }
  }

  std::string_view view() const { return {text_.data(), size_}; }

  /// Its bytes, which are zeros after the text.
  std::uint64_t word(std::size_t index) const {
    std::uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const std::byte*>(this) + index * sizeof word, sizeof word);
    return word;
  }
  bool operator==(const Tag& other) const { return std::memcmp(this, &other, sizeof(Tag)) == 0; }

 private:
  void shorten(std::string_view text);

  std::uint8_t size_ = 0;
  std::array<char, contract::kMaxTagBytes> text_{};
};

struct TagCounts {
  TagCounts& operator+=(const TagCounts& other) {
    ok += other.ok;
    failed += other.failed;
    rejected += other.rejected;
    leaks += other.leaks;
    busy_seconds += other.busy_seconds;
    return *this;
  }
  bool operator==(const TagCounts&) const = default;

  std::uint64_t ok = 0;
  std::uint64_t failed = 0;
  std::uint64_t rejected = 0;
  std::uint64_t leaks = 0;
  double busy_seconds = 0;
};

}  // namespace poolwatch::internal
