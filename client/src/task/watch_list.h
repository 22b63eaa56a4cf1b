#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/src/system/lock.h"

namespace poolwatch::internal {

struct Watch {
  std::string name;
  std::function<bool()> is_set;
  std::function<void()> clear;
  std::function<std::size_t()> size;
  bool sized = false;
  /// The functions may be called only while this is true, under the calling thread's WatchGate.
  std::atomic<bool> active{true};
};

/// A thread holds its gate while it calls watches. Ending a watch passes through every gate, so it
/// can wait for the calls in progress though they share no cache line.
struct WatchGate {
  Lock lock;
  std::uint32_t fork_generation = 0;
};

/// The process's watched thread-locals. A forked child keeps them.
class WatchList {
 public:
  static bool any() { return any_.load(std::memory_order_relaxed); }
  /// Rises at each change.
  static std::uint64_t version() { return version_.load(std::memory_order_acquire); }
  static std::vector<std::shared_ptr<Watch>> current();
  /// The calling thread's gate.
  static WatchGate& gate();

  static void add(const std::shared_ptr<Watch>& watch);
  static void remove(const std::shared_ptr<Watch>& watch);

 private:
  static inline constinit std::atomic<bool> any_{false};
  static inline constinit std::atomic<std::uint64_t> version_{0};
};

}  // namespace poolwatch::internal
