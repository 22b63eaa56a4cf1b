#pragma once

#include <utility>

namespace poolwatch::internal {

/// The calling thread's own T, made at first use and destroyed when the thread ends. Unlike a plain
/// thread_local it may be used from the host's destructors that run later still; it then stays.
template <typename T>
class ThreadOwned {
 public:
  static T& get() { return value_ != nullptr ? *value_ : create(); }
  static T* peek() { return value_; }
  /// Whether the thread is ending, and get() would make one that stays.
  static bool is_past_its_end() { return reaped_; }

 private:
  struct Reaper {
    ~Reaper() {
      reaped_ = true;
      delete std::exchange(value_, nullptr);
    }
  };

  [[gnu::noinline]] static T& create() {
    static thread_local const Reaper reaper;
    value_ = new T();
    return *value_;
  }

  static inline constinit thread_local T* value_ = nullptr;
  static inline constinit thread_local bool reaped_ = false;
};

}  // namespace poolwatch::internal
