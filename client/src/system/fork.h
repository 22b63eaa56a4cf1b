#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

/// A forked child has the parent's memory, with locks held by threads that it does not have. So the
/// child leaves everything that it inherited untouched for ever, and builds its own.
namespace poolwatch::internal {

class Fork {
 public:
  /// Differs between a process and its child.
  static std::uint32_t generation() { return generation_.load(std::memory_order_relaxed); }

  /// Held across fork(), for the little that a child does inherit. No other lock is taken under it.
  static std::mutex& mutex();

  /// Sets what a child runs, with mutex() held, before fork() returns.
  static void on_child(void (*close_descriptors)());

 private:
  static inline std::atomic<std::uint32_t> generation_{0};
};

/// This process's one T. It is never destroyed, since pools may be used during exit.
template <typename T>
class PerProcess {
 public:
  static T& get() {
    if (T* existing = peek()) return *existing;
    const std::lock_guard lock(Fork::mutex());
    if (peek() == nullptr) current_.store(new Instance{Fork::generation(), current_.load(), {}});
    return current_.load()->value;
  }

  /// Null if this process has not needed it yet.
  static T* peek() {
    Instance* instance = current_.load();
    return instance != nullptr && instance->generation == Fork::generation() ? &instance->value
                                                                             : nullptr;
  }

 private:
  struct Instance {
    std::uint32_t generation;
    Instance* inherited;  // Stays reachable, for leak checkers.
    T value;
  };

  static inline std::atomic<Instance*> current_{nullptr};
};

/// Keeps an inherited object from ever being destroyed.
void abandon(std::shared_ptr<void> inherited);

}  // namespace poolwatch::internal
