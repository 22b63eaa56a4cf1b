#include "work.h"

#include <poolwatch/poolwatch.h>

#include <memory>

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
