#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "client/src/system/clock.h"

namespace poolwatch::internal {

/// Tells how old a foreign queue's oldest task is, without a list of its tasks. If fewer tasks have
/// left than had come by some moment, one from before that moment is still there. So the age is
/// never too high, and in a first-in, first-out queue it is short only by the time between two
/// notes.
class BacklogHistory {
 public:
  void note(Ticks now, std::uint64_t came, std::uint64_t left) {
    std::erase_if(points_, [left](const Point& point) { return point.came <= left; });
    if (came <= left || (!points_.empty() && points_.back().came >= came)) return;
    if (points_.size() == kMostPoints) {
      for (std::size_t i = 0; i < kMostPoints / 2; ++i) points_[i] = points_[2 * i];
      points_.resize(kMostPoints / 2);
      spacing_ = (points_.back().time - points_.front().time) / Ticks{kMostPoints / 2};
    }
    if (points_.size() < kMostPoints / 4) spacing_ = 0;
    if (points_.empty() || now - points_.back().time >= spacing_) points_.push_back({now, came});
  }

  /// As of the last note.
  std::optional<Ticks> oldest() const {
    return points_.empty() ? std::nullopt : std::optional(points_.front().time);
  }

 private:
  static constexpr std::size_t kMostPoints = 128;

  struct Point {
    Ticks time = 0;
    std::uint64_t came = 0;
  };

  std::vector<Point> points_;
  /// Keeps the points evenly spread over a long backlog.
  Ticks spacing_ = 0;
};

}  // namespace poolwatch::internal
