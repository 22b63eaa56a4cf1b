#pragma once

#include <cstdint>
#include <optional>

#include "wire.pb.h"

namespace poolwatch::agent {

/// The observations in one bucket of proto/buckets.h.
inline std::uint64_t count_in(const wire::Histogram& histogram, std::size_t bucket) {
  const std::size_t offset = bucket - histogram.first_bucket();  // Wraps below the first.
  if (offset >= static_cast<std::size_t>(histogram.counts_size())) return 0;
  return histogram.counts(static_cast<int>(offset));
}

/// How far a counter rose. One that fell has started again from 0.
inline std::uint64_t increase(std::uint64_t earlier, std::uint64_t later) {
  return later >= earlier ? later - earlier : later;
}

/// The quantile, in seconds, of what was observed between two readings; nothing if nothing was.
/// It lies in the right bucket, and a bucket is 9% wide.
std::optional<double> quantile_between(const wire::Histogram& earlier, const wire::Histogram& later,
                                       double quantile);

}  // namespace poolwatch::agent
