#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "client/src/measure/published.h"
#include "client/src/measure/tag.h"
#include "client/src/system/clock.h"

namespace poolwatch::internal {

/// The tag of a thread's latest tagged task. That thread sets it without a lock; any thread, and a
/// signal handler, may read it.
class RunningTag {
 public:
  void set(const Tag& tag, Ticks since) {
    // A reader that sees any of the new words then sees that `since_` has moved on.
    since_.set(0);
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i].set(tag.word(i));
    since_.set(since);
  }

  /// Empty unless the task that began at `since` is the latest.
  Tag of_task(Ticks since) const {
    if (since == 0 || since_.get() != since) return {};
    std::array<std::uint64_t, Tag::kWords> words{};
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = words_[i].get();
    return since_.get() == since ? std::bit_cast<Tag>(words) : Tag();
  }

 private:
  Published<Ticks> since_;
  std::array<Published<std::uint64_t>, Tag::kWords> words_;
};

}  // namespace poolwatch::internal
