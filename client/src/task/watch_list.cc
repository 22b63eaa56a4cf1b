#include "client/src/task/watch_list.h"

#include <mutex>
#include <set>
#include <stdexcept>

#include "client/src/system/fork.h"
#include "client/src/system/thread_owned.h"
#include "poolwatch/thread_locals.h"
#include "proto/limits.h"

namespace poolwatch {
namespace internal {
namespace {

/// Guarded by Fork::mutex().
struct Watched {
  std::vector<std::shared_ptr<Watch>> watches;
  /// Every name that was ever watched: each has counters for the life of the process.
  std::set<std::string> names;
  std::vector<std::weak_ptr<WatchGate>> gates;
};

Watched& watched() {
  static auto* const state = new Watched();
  return *state;
}

struct OwnGate {
  std::shared_ptr<WatchGate> gate;
};

}  // namespace

std::vector<std::shared_ptr<Watch>> WatchList::current() {
  const std::lock_guard lock(Fork::mutex());
  return watched().watches;
}

WatchGate& WatchList::gate() {
  std::shared_ptr<WatchGate>& own = ThreadOwned<OwnGate>::get().gate;
  if (!own || own->fork_generation != Fork::generation()) [[unlikely]] {
    auto gate = std::make_shared<WatchGate>();
    const std::lock_guard lock(Fork::mutex());
    gate->fork_generation = Fork::generation();
    std::erase_if(watched().gates, [](const auto& other) { return other.expired(); });
    watched().gates.push_back(gate);
    own = std::move(gate);
  }
  return *own;
}

void WatchList::add(const std::shared_ptr<Watch>& watch) {
  const std::lock_guard lock(Fork::mutex());
  Watched& state = watched();
  if (!state.names.contains(watch->name) &&
      state.names.size() == contract::kMaxWatchedThreadLocals) {
    throw std::invalid_argument(watch->name + ": a process can watch thread-locals under at most " +
                                std::to_string(contract::kMaxWatchedThreadLocals) + " names");
  }
  state.names.insert(watch->name);
  state.watches.push_back(watch);
  any_.store(true);
  version_.fetch_add(1);
}

void WatchList::remove(const std::shared_ptr<Watch>& watch) {
  watch->active.store(false);
  std::vector<std::weak_ptr<WatchGate>> gates;
  {
    const std::lock_guard lock(Fork::mutex());
    std::erase(watched().watches, watch);
    any_.store(!watched().watches.empty());
    version_.fetch_add(1);
    gates = watched().gates;
  }
  const OwnGate* own = ThreadOwned<OwnGate>::peek();
  for (const auto& weak : gates) {
    const auto gate = weak.lock();
    if (!gate || gate->fork_generation != Fork::generation()) continue;
    if (own != nullptr && gate == own->gate) continue;
    const std::lock_guard passed(gate->lock);
  }
  // Idle threads keep the Watch itself for a while, but not what its functions hold.
  watch->is_set = nullptr;
  watch->clear = nullptr;
  watch->size = nullptr;
}

}  // namespace internal

ThreadLocalWatch watch_thread_local(std::string name, std::function<bool()> is_set,
                                    std::function<void()> clear,
                                    std::function<std::size_t()> size) {
  if (name.empty() || name.size() > contract::kMaxNameBytes) {
    throw std::invalid_argument("a watched thread-local needs a name of 1 to " +
                                std::to_string(contract::kMaxNameBytes) + " bytes");
  }
  if (!is_set) throw std::invalid_argument(name + ": a watch needs an is_set function");
  auto watch = std::make_shared<internal::Watch>();
  watch->name = std::move(name);
  watch->sized = static_cast<bool>(size);
  watch->is_set = std::move(is_set);
  watch->clear = std::move(clear);
  watch->size = std::move(size);
  internal::WatchList::add(watch);
  return ThreadLocalWatch(std::shared_ptr<void>(
      watch.get(), [watch](void* /*registration*/) { internal::WatchList::remove(watch); }));
}

}  // namespace poolwatch
