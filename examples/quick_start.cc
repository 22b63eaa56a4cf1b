// Offers more work than the pool can do. Start `poolwatch agent`, look with `poolwatch pools`, and
// cure it with `poolwatch resize thumbnails --max 16`.
#include <poolwatch/poolwatch.h>

#include <chrono>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

int main() {
  poolwatch::Executor pool("thumbnails", {.max_threads = 4, .queue_capacity = 100});
  std::cout << "6 x 7 = " << pool.submit([] { return 6 * 7; }).get() << '\n';

  for (;;) {
    const bool taken = pool.try_post([] { std::this_thread::sleep_for(100ms); });
    std::cout << (taken ? '.' : 'x') << std::flush;
    std::this_thread::sleep_for(10ms);
  }
}
