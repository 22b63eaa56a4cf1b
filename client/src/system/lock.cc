#include "client/src/system/lock.h"

#include "client/src/system/clock.h"

namespace poolwatch::internal {

[[gnu::noinline]] void Lock::lock_contended() {
  using std::chrono::nanoseconds;
  for (nanoseconds pause(100); pause < nanoseconds(10'000); pause *= 2) {
    Clock::pause(pause);
    if (try_lock()) return;
  }
  while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) {
    futex_wait(state_, kAwaited);
  }
}

}  // namespace poolwatch::internal
