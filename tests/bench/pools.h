#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <poolwatch/poolwatch.h>

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <future>
#include <utility>

#ifdef POOLWATCH_WITH_FOLLY
#include <folly/executors/CPUThreadPoolExecutor.h>
#endif

/// Each pool behind one interface, with its own defaults but for the number of workers. Only ours
/// measures anything.
namespace poolwatch::bench {

class OurPool {
 public:
  static constexpr const char* kName = "poolwatch";

  /// The peers' queues have no limit, so ours gets one that no run reaches. post() would throw.
  explicit OurPool(int workers)
      : pool_("bench", {.core_threads = workers, .queue_capacity = 100'000'000}) {}

  template <typename F>
  void post(F&& task) {
    pool_.post(std::forward<F>(task));
  }
  template <typename F>
  auto submit(F&& task) {
    return pool_.submit(std::forward<F>(task));
  }
  Executor& executor() { return pool_; }

 private:
  Executor pool_;
};

/// How a peer's user gets a std::future: a promise that the task carries.
template <typename Pool>
struct WithFutures {
  template <typename F>
  auto submit(F task) {
    // Mutable, since oneTBB calls its tasks as const.
    struct Fulfil {
      void operator()() const { promise.set_value(task()); }
      F task;
      mutable std::promise<decltype(std::declval<F>()())> promise;
    } fulfil{std::move(task), {}};
    auto future = fulfil.promise.get_future();
    static_cast<Pool*>(this)->post(std::move(fulfil));
    return future;
  }

 private:
  friend Pool;
  WithFutures() = default;
};

class AsioPool : public WithFutures<AsioPool> {
 public:
  static constexpr const char* kName = "asio";

  explicit AsioPool(int workers) : pool_(workers) {}

  template <typename F>
  void post(F&& task) {
    asio::post(pool_, std::forward<F>(task));
  }

 private:
  asio::thread_pool pool_;
};

class TbbPool : public WithFutures<TbbPool> {
 public:
  static constexpr const char* kName = "tbb";

  explicit TbbPool(int workers)
      : limit_(tbb::global_control::max_allowed_parallelism, workers + 1), arena_(workers, 0) {}

  template <typename F>
  void post(F&& task) {
    arena_.enqueue(std::forward<F>(task));
  }

 private:
  tbb::global_control limit_;
  tbb::task_arena arena_;
};

#ifdef POOLWATCH_WITH_FOLLY
class FollyPool : public WithFutures<FollyPool> {
 public:
  static constexpr const char* kName = "folly";

  explicit FollyPool(int workers) : pool_(workers) {}

  template <typename F>
  void post(F&& task) {
    pool_.add(std::forward<F>(task));
  }

 private:
  folly::CPUThreadPoolExecutor pool_;
};
#endif

/// Calls `visit.operator()<Pool>()` for ours and each peer.
template <typename Visit>
void for_each_pool(Visit visit) {
  visit.template operator()<OurPool>();
  visit.template operator()<AsioPool>();
  visit.template operator()<TbbPool>();
#ifdef POOLWATCH_WITH_FOLLY
  visit.template operator()<FollyPool>();
#endif
}

}  // namespace poolwatch::bench
