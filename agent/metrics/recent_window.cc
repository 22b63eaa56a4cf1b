#include "agent/metrics/recent_window.h"

#include <array>
#include <cmath>

#include "proto/buckets.h"

namespace poolwatch::agent {

std::optional<double> quantile_between(const wire::Histogram& earlier, const wire::Histogram& later,
                                       double quantile) {
  namespace buckets = contract::buckets;
  std::array<double, buckets::kCount> counts{};
  double total = 0;
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    counts[bucket] =
        static_cast<double>(increase(count_in(earlier, bucket), count_in(later, bucket)));
    total += counts[bucket];
  }
  if (total == 0) return std::nullopt;
  double rank = quantile * total;
  for (std::size_t bucket = 0; bucket + 1 < counts.size(); ++bucket) {
    if (counts[bucket] > 0 && rank <= counts[bucket]) {
      const double lower = bucket == 0 ? 0 : buckets::upper_bound(bucket - 1);
      return std::lerp(lower, buckets::upper_bound(bucket), rank / counts[bucket]);
    }
    rank -= counts[bucket];
  }
  return buckets::kHighestBound;
}

}  // namespace poolwatch::agent
