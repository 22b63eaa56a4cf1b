#include "work.h"

#include <poolwatch/poolwatch.h>

#include <cstdio>
#include <latch>
#include <memory>

void wait_for_resize() {
  std::latch all_running(4);
  poolwatch::Executor pool("orders", {.max_threads = 2});
  for (int i = 0; i < 4; ++i) pool.post([&all_running] { all_running.arrive_and_wait(); });
  all_running.wait();
  std::puts("4 tasks ran at once");
  std::fflush(stdout);
  std::getchar();
}

int do_work() {
  poolwatch::Executor pool("settle", {.core_threads = 2,
                                      .max_threads = 4,
                                      .queue_capacity = 2400,
                                      .when_full = poolwatch::WhenFull::caller_runs});
  poolwatch::TaskLocal<int> local;
  for (int i = 0; i < 98; ++i) pool.post([&local] { *local = 1; });
  const bool taken = pool.try_post([owned = std::make_unique<int>()] { *owned = 1; });
  const int answer = pool.submit({.tag = "noodle-house"}, [] { return 42; }).get();
  pool.shutdown();

  poolwatch::Probe probe("io", {.max_threads = 8});
  probe.wrap([] {})();

  // The exception's type must be one and the same on both sides of a library's border.
  try {
    pool.post([] {});
  } catch (const poolwatch::Rejected&) {
    return taken && answer == 42 ? 0 : 1;
  }
  return 2;
}
