#pragma once

#include <folly/executors/CPUThreadPoolExecutor.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include "poolwatch/probe.h"

namespace poolwatch {

/// A folly::CPUThreadPoolExecutor that is measured, and whose `max_threads` an operator can change.
///
///     poolwatch::ProbedCPUThreadPoolExecutor pool("cpu", 8);
///
/// Every task is seen, also those of futures, coroutines and keep-alive tokens. One that expires,
/// finds the queue full or is left by stop() counts as `dropped`. A pool with a bounded queue
/// cannot be resized by an operator.
class ProbedCPUThreadPoolExecutor : public ::folly::CPUThreadPoolExecutor {
  using Base = ::folly::CPUThreadPoolExecutor;

 public:
  ProbedCPUThreadPoolExecutor(std::string name, std::size_t threads)
      : ProbedCPUThreadPoolExecutor(std::move(name), ProbeOptions{}, threads) {}

  /// `arguments` are those of any of folly's constructors. The options' three sizes, `resize` and
  /// `count_threads` are not used: they come from the pool.
  template <typename First, typename... Rest>
  ProbedCPUThreadPoolExecutor(std::string name, ProbeOptions options, First&& first, Rest&&... rest)
      : Base(std::forward<First>(first), std::forward<Rest>(rest)...),
        probe_(std::move(name), connect(std::move(options))) {}

  /// Running tasks may add others, so the threads must end before the probe does.
  ~ProbedCPUThreadPoolExecutor() override { ProbedCPUThreadPoolExecutor::stop(); }

  // folly's shorter forms call the two longer ones, and would wrap a task twice.
  void add(::folly::Func task) override { add(std::move(task), std::chrono::milliseconds(0)); }
  void addWithPriority(::folly::Func task, std::int8_t priority) override {
    add(std::move(task), priority, std::chrono::milliseconds(0));
  }
  void add(::folly::Func task, std::chrono::milliseconds expiration,
           ::folly::Func on_expiry = nullptr) override {
    Base::add(probe_.wrap(std::move(task)), expiration, std::move(on_expiry));
  }
  void add(::folly::Func task, std::int8_t priority, std::chrono::milliseconds expiration,
           ::folly::Func on_expiry = nullptr) override {
    Base::add(probe_.wrap(std::move(task)), priority, expiration, std::move(on_expiry));
  }

  /// Sets the code's own size; an operator's override stays on top until it ends. folly's own is
  /// not virtual, and the probe does not hear of a call to it.
  void setNumThreads(std::size_t threads) {  // NOLINT(*-shadowing-base-method)
    if (!is_safe_to_resize()) Base::setNumThreads(threads);
    probe_.reconfigure({.max_threads = static_cast<std::int64_t>(threads)});
  }

  void stop() override {
    end_resizing();
    Base::stop();
  }
  void join() override {
    joinKeepAliveOnce();
    if (end_resizing()) pass_stale_stop_markers();
    Base::join();
  }

  Probe& probe() { return probe_; }

 private:
  ProbeOptions connect(ProbeOptions options) {
    options.core_threads.reset();
    options.queue_capacity.reset();
    options.max_threads = static_cast<std::int64_t>(numThreads());
    options.resize = nullptr;
    if (is_safe_to_resize()) {
      options.resize = [this](const Settings& sizes) {
        resize(static_cast<std::size_t>(*sizes.max_threads));
      };
    }
    options.count_threads = [this] { return count_threads(); };
    return options;
  }

  /// folly shrinks by queueing a stop marker for each surplus thread. If a full queue refuses one,
  /// the pool loses count of its threads, and aborts the process when it ends. folly's unbounded
  /// queues are several templates with no base of their own, so only the name tells.
  bool is_safe_to_resize() {
    const auto& queue = *getTaskQueue();
    return std::string_view(typeid(queue).name()).contains("UnboundedBlockingQueue");
  }

  /// numActiveThreads() leaves out surplus threads that are still busy with a task.
  std::size_t count_threads() const {
    const std::shared_lock lock(threadListLock_);
    return threadList_.get().size();
  }

  /// folly sets the new size, and then waits for surplus threads to finish their tasks. Those may
  /// be stuck, and the reporter must not be, so another thread does the waiting.
  void resize(std::size_t threads) {
    const std::lock_guard lock(resize_mutex_);
    if (has_ended_) throw std::runtime_error("the folly executor has been stopped");
    if (threads >= numThreads() && threads >= numActiveThreads()) {
      Base::setNumThreads(threads);
      return;
    }
    const auto is_over = [](const std::shared_future<void>& shrink) {
      return shrink.wait_for(std::chrono::microseconds(100)) == std::future_status::ready;
    };
    std::erase_if(shrinks_, is_over);
    const std::shared_future<void>& shrink = shrinks_.emplace_back(
        std::async(std::launch::async, [this, threads] { Base::setNumThreads(threads); }));
    while (numThreads() != threads && !is_over(shrink)) {
    }
    if (numThreads() == threads) return;
    shrink.get();
  }

  /// folly's stop() and join() must not run beside a resize: each would wait for the same threads.
  /// Returns whether the pool has shrunk, to the first caller.
  bool end_resizing() {
    std::vector<std::shared_future<void>> shrinks;
    {
      const std::lock_guard lock(resize_mutex_);
      has_ended_ = true;
      shrinks.swap(shrinks_);
    }
    for (const std::shared_future<void>& shrink : shrinks) shrink.wait();
    return !shrinks.empty();
  }

  /// A busy thread that is surplus leaves without taking its stop marker. folly's join() would take
  /// that marker for one of its own, and lose the tasks behind it.
  void pass_stale_stop_markers() {
    std::promise<void> passed;
    std::future<void> reached = passed.get_future();
    Base::add([last = std::move(passed)]() mutable { last.set_value(); }, ::folly::Executor::LO_PRI,
              std::chrono::milliseconds(0));
    reached.wait();
  }

  std::mutex resize_mutex_;
  bool has_ended_ = false;
  /// Those that are under way, and always the latest.
  std::vector<std::shared_future<void>> shrinks_;
  Probe probe_;
};

}  // namespace poolwatch
