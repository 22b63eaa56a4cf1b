// A thousand threads that all queue on one lock. More threads cannot help, since only the one that
// holds the lock does anything. With `poolwatch agent` running, `poolwatch advise rates` says
// contended, and `poolwatch stacks rates` shows them all in RateCache::rate_for(). With --cured the
// lock is not held while waiting, and 32 threads do many times the work.
#include <poolwatch/poolwatch.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>

using namespace std::chrono_literals;

/// Stands for a call to another service.
double fetch_rate(int merchant) {
  std::this_thread::sleep_for(5ms);
  return 0.01 * (merchant % 7);
}

class RateCache {
 public:
  // Not inlined, so that a build without debug information still has their names.
  [[gnu::noinline]] void rate_for(int merchant) {
    const std::lock_guard lock(mutex_);
    rates_[merchant] = fetch_rate(merchant);
  }

  [[gnu::noinline]] void rate_for_cured(int merchant) {
    const double rate = fetch_rate(merchant);
    const std::lock_guard lock(mutex_);
    rates_[merchant] = rate;
  }

 private:
  std::mutex mutex_;
  std::map<int, double> rates_;
};

int main(int argc, char** argv) {
  const bool cured = argc == 2 && std::string_view(argv[1]) == "--cured";
  if (argc > 1 && !cured) {
    std::cerr << "usage: one_lock [--cured]\n";
    return 2;
  }
  RateCache cache;
  std::atomic<int> done = 0;
  const int threads = cured ? 32 : 1000;
  poolwatch::Executor pool("rates", {.core_threads = threads,
                                     .max_threads = threads,
                                     .queue_capacity = 1000,
                                     .when_full = poolwatch::WhenFull::block,
                                     .stack_size = 256 * 1024});

  auto next_line = std::chrono::steady_clock::now() + 1s;
  for (int merchant = 0;; merchant = (merchant + 1) % 10'000) {
    pool.post([&, merchant] {
      cured ? cache.rate_for_cured(merchant) : cache.rate_for(merchant);
      ++done;
    });
    if (std::chrono::steady_clock::now() < next_line) continue;
    next_line += 1s;
    std::cout << pool.stats().threads << " threads, " << done.exchange(0) << " tasks a second\n"
              << std::flush;
  }
}
