#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

namespace pipeline {

/// Comes before each encoded Order. It has all that the receiver needs, so that only the pool
/// decodes. The receiver answers with Acknowledgements.
struct Header {
  /// Chosen by the producer, and kept when it reconnects. A connection carries one producer.
  std::uint64_t producer = 0;
  /// Rises by one with each of the producer's messages, from 1. A retry repeats it.
  std::uint64_t sequence = 0;
  std::uint32_t body_bytes = 0;
  std::uint32_t urgent = 0;
};

/// The sequence number up to which every message of the producer has been taken.
using Acknowledgement = std::uint64_t;

static_assert(std::endian::native == std::endian::little, "both are sent as they lie in memory");

inline constexpr std::size_t kMaxBodyBytes = 16 * 1024;

struct Message {
  Header header;
  std::string body;
};

}  // namespace pipeline
