#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "client/src/system/clock.h"
#include "proto/buckets.h"

namespace poolwatch::internal {

/// Gives what buckets::index_of() gives for a duration in ticks, which is not negative.
///
/// That is a long chain of steps, and a worker's next claim would wait for its end. Where tasks are
/// short enough for this to matter, most fall in the bucket of the one before.
class BucketFinder {
 public:
  std::size_t find(Ticks ticks) {
    if (static_cast<std::uint64_t>(ticks - from_) >= width_) [[unlikely]] {
      move_to(contract::buckets::index_of(Clock::seconds(ticks)));
    }
    return bucket_;
  }

 private:
  void move_to(std::size_t bucket) {
    namespace buckets = contract::buckets;
    const auto end_of = [](std::size_t one) {
      return Clock::ticks_in(std::min(buckets::upper_bound(one), 2 * buckets::kHighestBound));
    };
    // A tick short at each end, so that rounding decides nothing here.
    bucket_ = bucket;
    from_ = bucket == 0 ? 0 : end_of(bucket - 1) + 2;
    width_ = std::max<Ticks>(end_of(bucket) - from_, 0);
  }

  Ticks from_ = 0;
  std::uint64_t width_ = 0;
  std::size_t bucket_ = 0;
};

}  // namespace poolwatch::internal
