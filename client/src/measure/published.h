#pragma once

#include <atomic>

namespace poolwatch::internal {

/// A value that one thread writes and any may read, so adding needs no locked instruction.
template <typename T>
class Published {
 public:
  void add(T amount) { set(value_.load(std::memory_order_relaxed) + amount); }
  void set(T value) { value_.store(value, std::memory_order_release); }
  T get() const { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<T> value_{};
};

}  // namespace poolwatch::internal
