#include "client/src/system/fork.h"

#include <pthread.h>

#include <vector>

namespace poolwatch::internal {
namespace {

constinit std::mutex fork_mutex;
constinit std::atomic<void (*)()> child_step{nullptr};

}  // namespace

std::mutex& Fork::mutex() {
  static std::once_flag once;
  std::call_once(once, [] {
    ::pthread_atfork([] { fork_mutex.lock(); }, [] { fork_mutex.unlock(); },
                     [] {
                       if (auto* step = child_step.load()) step();
                       generation_.fetch_add(1);
                       fork_mutex.unlock();
                     });
  });
  return fork_mutex;
}

/// Before the host's own handlers are registered: ours then runs last before a fork and first after
/// it, so that theirs may use pools.
[[gnu::constructor(101)]] static void watch_forks() { Fork::mutex(); }

void Fork::on_child(void (*close_descriptors)()) { child_step.store(close_descriptors); }

void abandon(std::shared_ptr<void> inherited) {
  auto& kept = PerProcess<std::vector<std::shared_ptr<void>>>::get();
  const std::lock_guard lock(Fork::mutex());
  kept.push_back(std::move(inherited));
}

}  // namespace poolwatch::internal
