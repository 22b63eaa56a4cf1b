#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace poolwatch::bench {

/// Counts tasks that really ran, for every pool alike. Each thread has its own cache line, so that
/// the count does not become what is measured.
class Completions {
 public:
  static void add() {
    static thread_local const Lease lease;
    lease.line->count.store(lease.line->count.load(std::memory_order_relaxed) + 1,
                            std::memory_order_release);
  }

  static std::uint64_t total() {
    std::uint64_t sum = 0;
    for (std::size_t i = 0, used = used_.load(); i < used; ++i) sum += lines_[i].count.load();
    return sum;
  }

  static void wait_for(std::uint64_t count) {
    while (total() < count) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }

 private:
  struct alignas(128) Line {
    std::atomic<std::uint64_t> count;
    std::atomic<bool> leased;
  };

  struct Lease {
    Lease() {
      std::size_t index = 0;
      while (lines_.at(index).leased.exchange(true)) ++index;
      line = &lines_[index];
      for (std::size_t used = used_.load();
           used <= index && !used_.compare_exchange_weak(used, index + 1);) {
      }
    }
    ~Lease() { line->leased.store(false); }
    Line* line;
  };

  static inline std::array<Line, 4096> lines_;
  static inline std::atomic<std::size_t> used_;
};

}  // namespace poolwatch::bench
