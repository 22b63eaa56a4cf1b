#include "client/src/system/timer.h"

#include <map>
#include <mutex>

#include "client/src/system/condition.h"
#include "client/src/system/fork.h"
#include "client/src/system/service_thread.h"
#include "client/src/system/warn.h"

namespace poolwatch::internal {
namespace {

template <bool kPunctual>
class Timer {
 public:
  static bool try_add(TimePoint when, std::function<void()>& action) noexcept {
    try {
      return PerProcess<Timer>::get().add(when, action);
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  bool add(TimePoint when, std::function<void()>& action) {
    const std::lock_guard lock(mutex_);
    const char* name = kPunctual ? "poolwatch-due" : "poolwatch-timer";
    if (stopping_ || !thread_.start(name, [] { PerProcess<Timer>::get().run(); })) {
      return false;
    }
    const auto added = actions_.emplace(when, std::move(action));
    if (added == actions_.begin()) changed_.notify_one();
    return true;
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_one();
    thread_.join_briefly();
  }

 private:
  void run() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (actions_.empty()) {
        changed_.wait_until(lock, TimePoint::max());
      } else if (const TimePoint due = actions_.begin()->first;
                 due > std::chrono::steady_clock::now()) {
        changed_.wait_until(lock, due);
      } else {
        auto action = actions_.extract(actions_.begin());
        lock.unlock();
        try {
          action.mapped()();
        } catch (const std::exception& error) {
          warn("timer", error.what());
        }
        action = {};
        lock.lock();
      }
    }
  }

  std::mutex mutex_;
  Condition changed_;
  std::multimap<TimePoint, std::function<void()>> actions_;
  ServiceThread thread_;
  bool stopping_ = false;
};

/// Runs at exit and at dlclose, after every static object is destroyed.
[[gnu::destructor(101)]] void stop_timers() {
  if (auto* timer = PerProcess<Timer<true>>::peek()) timer->stop();
  if (auto* timer = PerProcess<Timer<false>>::peek()) timer->stop();
}

}  // namespace

bool run_at(TimePoint when, std::function<void()> action) noexcept {
  return Timer<false>::try_add(when, action);
}

bool run_punctually_at(TimePoint when, std::function<void()> action) noexcept {
  return Timer<true>::try_add(when, action);
}

}  // namespace poolwatch::internal
