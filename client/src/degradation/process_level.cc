// The process's degradation level, and its callbacks.
//
// 1. Fork::mutex() guards all but the published level, since a child inherits the code's level and
//    the callbacks. It does not inherit the lease, which the agent gave to the parent.
// 2. No callback runs, or is destroyed, under that mutex.

#include "client/src/degradation/process_level.h"

#include <unistd.h>

#include <condition_variable>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "client/src/report/reporter.h"
#include "client/src/system/cache.h"
#include "client/src/system/fork.h"
#include "client/src/system/host_exit.h"
#include "client/src/system/service_thread.h"
#include "client/src/system/timer.h"
#include "client/src/task/error_sink.h"
#include "poolwatch/degradation.h"

namespace poolwatch::internal {
namespace {

struct LevelListener {
  std::function<void(int)> callback;
  int told = 0;
};
using LevelListeners = std::vector<std::shared_ptr<LevelListener>>;

/// Every request may read it, so nothing that is often written shares its line.
constinit struct alignas(kCacheLine) {
  std::atomic<int> value{0};
} published_level;

constinit Levels process_levels;
/// Never destroyed, since a static DegradationWatch may end at any point of the exit.
constinit LevelListeners* level_listeners = nullptr;

/// The thread that runs the callbacks.
class Herald {
 public:
  using Locked = std::unique_lock<std::mutex>;

  /// Under the mutex.
  void publish() {
    if (degradation_level() != process_levels.level()) {
      published_level.value.store(process_levels.level(), std::memory_order_relaxed);
    }
    if (stopping_ || find_untold() == nullptr) return;
    // If the system has no thread now, the reporter comes by again.
    thread_.start("poolwatch-level", [] { PerProcess<Herald>::get().run(); });
    changed_.notify_all();
  }

  void remove(const LevelListener* listener) {
    std::shared_ptr<LevelListener> removed;
    Locked lock(Fork::mutex());
    const auto found = std::find_if(level_listeners->begin(), level_listeners->end(),
                                    [&](const auto& each) { return each.get() == listener; });
    removed = std::move(*found);
    level_listeners->erase(found);
    if (std::this_thread::get_id() == thread_id_) return;
    changed_.wait(lock, [&] { return calling_ != listener; });
  }

  void stop() {
    {
      const Locked lock(Fork::mutex());
      stopping_ = true;
    }
    changed_.notify_all();
    thread_.join_briefly();
  }

 private:
  static std::shared_ptr<LevelListener> find_untold() {
    if (level_listeners == nullptr) return nullptr;
    for (const auto& listener : *level_listeners) {
      if (listener->told != process_levels.level()) return listener;
    }
    return nullptr;
  }

  void run() {
    const ErrorSink errors("degradation callback", {});
    const std::uint32_t generation = Fork::generation();
    Locked lock(Fork::mutex());
    thread_id_ = std::this_thread::get_id();
    while (!stopping_) {
      std::shared_ptr<LevelListener> listener = find_untold();
      if (!listener) {
        changed_.wait(lock);
        continue;
      }
      // To the back, so that a level that keeps changing reaches the others too.
      const auto place = std::find(level_listeners->begin(), level_listeners->end(), listener);
      std::rotate(place, place + 1, level_listeners->end());
      const int level = listener->told = process_levels.level();
      calling_ = listener.get();
      lock.unlock();
      if (may_call_host()) errors.guard([&] { listener->callback(level); });
      // The callback forked, and returned in the child.
      if (generation != Fork::generation()) ::_exit(0);
      listener.reset();
      lock.lock();
      calling_ = nullptr;
      changed_.notify_all();
    }
  }

  std::condition_variable changed_;
  ServiceThread thread_;
  std::thread::id thread_id_;
  const LevelListener* calling_ = nullptr;
  bool stopping_ = false;
};

template <typename Change>
void change_levels(Change change) {
  Herald& herald = PerProcess<Herald>::get();
  const std::lock_guard lock(Fork::mutex());
  change();
  herald.publish();
}

/// The reporter ends a lease on time, unless a probe's callback holds it up. This looks once a
/// second, for as long as there is a lease.
class LeaseGuard {
 public:
  void arm() {
    if (armed_.exchange(true)) return;
    if (!run_punctually_at(time_after(std::chrono::seconds(1)), [this] { look(); })) armed_ = false;
  }

 private:
  void look() {
    armed_ = false;
    if (expire_lease(std::chrono::steady_clock::now()) != TimePoint::max()) arm();
  }

  std::atomic<bool> armed_{false};
};

[[gnu::constructor(101)]] void drop_lease_in_children() {
  ::pthread_atfork(nullptr, nullptr, [] {
    process_levels.expire(TimePoint::max());
    published_level.value.store(process_levels.level(), std::memory_order_relaxed);
  });
}

/// Runs at exit and at dlclose, after every static object is destroyed.
[[gnu::destructor(101)]] void stop_herald() {
  if (Herald* herald = PerProcess<Herald>::peek()) herald->stop();
}

}  // namespace

void take_lease(Lease lease, TimePoint now) {
  change_levels([&] { process_levels.take(lease, now); });
  if (lease.level > 0) PerProcess<LeaseGuard>::get().arm();
}

TimePoint expire_lease(TimePoint now) {
  TimePoint next;
  change_levels([&] { next = process_levels.expire(now); });
  return next;
}

}  // namespace poolwatch::internal

namespace poolwatch {

int degradation_level() noexcept {
  return internal::published_level.value.load(std::memory_order_relaxed);
}

void set_degradation_level(int level) {
  if (level < 0) {
    throw std::invalid_argument("degradation level " + std::to_string(level) + " is negative");
  }
  internal::change_levels([level] { internal::process_levels.set_own(level); });
  if (auto* reporter = internal::PerProcess<internal::Reporter>::peek()) reporter->wake();
}

DegradationWatch on_degradation_change(std::function<void(int level)> callback) {
  using internal::level_listeners;
  using internal::LevelListener;
  if (!callback) throw std::invalid_argument("on_degradation_change needs a callback");
  internal::stop_callbacks_at_exit();
  const auto listener = std::make_shared<LevelListener>(LevelListener{std::move(callback)});
  internal::change_levels([&] {
    if (level_listeners == nullptr) level_listeners = new internal::LevelListeners;
    level_listeners->push_back(listener);
  });
  return DegradationWatch(std::shared_ptr<void>(listener.get(), [](const LevelListener* ending) {
    internal::PerProcess<internal::Herald>::get().remove(ending);
  }));
}

}  // namespace poolwatch
