// A plugin whose pool spins until it is unloaded.
#include <poolwatch/poolwatch.h>

#include <atomic>

namespace {

struct Spinner {
  ~Spinner() { unloading = true; }

  std::atomic<bool> unloading{false};
  poolwatch::Executor pool{"settle", {.max_threads = 1}};
};

[[gnu::noinline]] void spin_in_plugin(const std::atomic<bool>& unloading) {
  while (!unloading.load()) continue;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int do_work() {
  static Spinner spinner;
  spinner.pool.post([] { spin_in_plugin(spinner.unloading); });
  return 0;
}
