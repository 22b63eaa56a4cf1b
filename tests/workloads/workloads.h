#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "poolwatch/poolwatch.h"
#include "tests/support/elapsed.h"

namespace poolwatch::test {

/// Real work of one kind, which keeps its own account of what it waited for.
struct Workload {
  /// Nanoseconds, as the tasks themselves timed them.
  struct Waits {
    std::atomic<std::int64_t> contended{0};
    std::atomic<std::int64_t> blocked{0};
  };

  /// Tasks a second: more than any size can do, or for the kinds that scale, what 40 threads can.
  double offered_rate;
  std::function<void()> task;
  std::shared_ptr<Waits> waits;
};

/// cpu, mixed, sleep, socket, own_future, own_latch, mutex, connections; and those whose waits
/// mislead: short_mutex, connections_by_promise, own_reply_atomic, own_reply_condition,
/// upstream_of_eight.
Workload make_workload(const std::string& kind);

/// Offers tasks at a steady rate, whether or not the pool keeps up, until it is destroyed.
std::jthread offer_steadily(Executor& pool, double rate, std::function<void()> task);

/// Tasks a second that a pool of so many threads completes, measured for `time`.
double throughput_at(int threads, const Workload& work, std::chrono::milliseconds time);

}  // namespace poolwatch::test
