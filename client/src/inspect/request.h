#pragma once

#include <chrono>
#include <cstdint>

namespace poolwatch::internal::inspect {

/// Inspect, of proto/wire.proto.
struct Request {
  /// Zero for the stacks at this moment.
  std::chrono::milliseconds profile_for{};
  /// Zero for all.
  std::uint64_t most_threads = 0;
  bool busiest = false;
};

}  // namespace poolwatch::internal::inspect
