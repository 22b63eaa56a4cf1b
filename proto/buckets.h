#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

/// The one histogram layout: the boundaries of Prometheus's native histograms at schema 3.
/// Bucket i holds durations above upper_bound(i - 1), up to and including upper_bound(i). The first
/// bucket starts at 0 and the last has no end.
namespace poolwatch::contract::buckets {

inline constexpr int kSchema = 3;
inline constexpr std::size_t kPerOctave = std::size_t{1} << kSchema;
inline constexpr int kLowestExponent = -20;  // 0.95 µs
inline constexpr int kHighestExponent = 10;  // 17 minutes
inline constexpr std::size_t kCount = (kHighestExponent - kLowestExponent) * kPerOctave + 2;
inline constexpr double kLowestBound = 1.0 / (1 << -kLowestExponent);
inline constexpr double kHighestBound = 1 << kHighestExponent;

/// 2^(i/8).
inline constexpr std::array<double, kPerOctave> kSteps = {1.0,
                                                          1.0905077326652577,
                                                          1.189207115002721,
                                                          1.2968395546510096,
                                                          1.4142135623730951,
                                                          1.5422108254079407,
                                                          1.681792830507429,
                                                          1.8340080864093424};

inline constexpr std::array<double, kCount> kUpperBounds = [] {
  std::array<double, kCount> bounds{};
  for (std::size_t i = 0; i < kCount; ++i) {
    bounds[i] = i < kPerOctave ? kSteps[i] * kLowestBound : 2 * bounds[i - kPerOctave];
  }
  bounds.back() = std::numeric_limits<double>::infinity();
  return bounds;
}();

/// In seconds.
inline double upper_bound(std::size_t bucket) { return kUpperBounds[std::min(bucket, kCount - 1)]; }

inline std::size_t index_of(double seconds) {
  if (seconds <= kLowestBound) return 0;
  if (seconds > kHighestBound) return kCount - 1;
  constexpr int kMantissaBits = 52;
  constexpr int kExponentBias = 1023;
  constexpr std::uint64_t kMantissaMask = (std::uint64_t{1} << kMantissaBits) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(seconds);
  const std::uint64_t mantissa = bits & kMantissaMask;
  // A binary search without branches, which random durations would mispredict.
  const auto above = [mantissa](std::size_t step) -> std::size_t {
    return mantissa > (std::bit_cast<std::uint64_t>(kSteps[step]) & kMantissaMask) ? 1 : 0;
  };
  std::size_t step = 4 * above(4);
  step += 2 * above(step + 2);
  step += above(step + 1);
  step += above(step);
  return ((bits >> kMantissaBits) - (kExponentBias + kLowestExponent)) * kPerOctave + step;
}

}  // namespace poolwatch::contract::buckets
