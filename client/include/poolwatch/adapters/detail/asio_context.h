#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

#include "poolwatch/adapters/detail/asio_executor.h"
#include "poolwatch/executor.h"

namespace poolwatch::detail {

/// Lets Asio run its handlers on an Executor. One more thread waits for timers and sockets.
///
/// Asio cannot tell a handler that it was refused, and a lost one hangs its strand or coroutine for
/// ever. So:
///
/// 1. Handlers are `must_run` tasks: a full queue, a timeout or an eviction never takes one.
/// 2. One that the pool rejects all the same, as it does after shutdown, is counted as rejected and
///    runs on the context's own thread.
/// 3. A handler counts as the io_context's work while the pool has it, so join() waits for it.
///
/// Destroy it before the pool, and after the timers, sockets and strands that use it.
template <typename Asio>
class BasicAsioContext {
  using IoContext = typename Asio::IoContext;
  using IoExecutor = typename IoContext::executor_type;

  struct ToPool {
    template <typename Inner, typename F>
    void deliver(const Inner& inner, F&& function) const {
      const bool may_block =
          typename Asio::Query()(inner, typename Asio::Blocking()) != Asio::Blocking::never;
      context->deliver(std::forward<F>(function), may_block);
    }
    bool operator==(const ToPool&) const = default;

    BasicAsioContext* context;
  };

 public:
  using executor_type = AsioExecutor<Asio, IoExecutor, ToPool>;

  explicit BasicAsioContext(Executor& pool) : pool_(pool), thread_([this] { serve(); }) {}
  BasicAsioContext(const BasicAsioContext&) = delete;
  BasicAsioContext& operator=(const BasicAsioContext&) = delete;
  /// Calls join().
  ~BasicAsioContext() { join(); }

  executor_type get_executor() noexcept { return {io_.get_executor(), {this}}; }

  /// Waits until no handler, coroutine or asynchronous operation is left. As with
  /// asio::thread_pool, nothing runs afterwards, and a handler must not call it.
  void join() {
    if (!thread_.joinable()) return;
    until_joined_.reset();
    thread_.join();
    stopped_ = true;
    let_go();
    std::unique_lock lock(mutex_);
    released_.wait(lock, [this] { return is_released_; });
  }

  /// Gives up on all that is not yet in the pool's queue, so that join() waits only for what is.
  /// The destructor destroys the rest unrun, which unwinds their coroutines.
  void stop() {
    stopped_ = true;
    io_.stop();
  }

 private:
  static auto work_of(IoContext& io) {
    return typename Asio::Require()(io.get_executor(), Asio::OutstandingWork::tracked);
  }
  using Work = decltype(work_of(std::declval<IoContext&>()));

  /// Keeps join() waiting, stopped or not.
  class Hold {
   public:
    explicit Hold(BasicAsioContext& of) : context(&of) { ++context->holds_; }
    Hold(Hold&& other) noexcept : context(std::exchange(other.context, nullptr)) {}
    Hold& operator=(Hold&&) = delete;
    ~Hold() {
      if (context != nullptr) context->let_go();
    }

    BasicAsioContext* context;
  };

  /// A handler on its way through the pool. Destroyed unrun, it goes to the context's own thread.
  template <typename F>
  struct Handler {
    template <typename G>
    Handler(BasicAsioContext& context, G&& handler)
        : hold(context), work(work_of(context.io_)), function(std::forward<G>(handler)) {}
    Handler(Handler&&) noexcept(std::is_nothrow_move_constructible_v<F>) = default;
    Handler& operator=(Handler&&) = delete;
    ~Handler() {
      if (hold.context != nullptr && !has_run) hold.context->run_outside_pool(std::move(function));
    }

    void operator()() {
      has_run = true;
      std::move(function)();
    }

    // In this order: the context must outlast the other two.
    Hold hold;
    Work work;
    F function;
    bool has_run = false;
  };

  template <typename F>
  void deliver(F&& function, bool may_block) {
    if (may_block && pool_.running_in_this_thread()) {
      std::decay_t<F>(std::forward<F>(function))();
      return;
    }
    // The hold comes before the look at stopped_; join() does the two the other way round.
    Handler<std::decay_t<F>> handler(*this, std::forward<F>(function));
    if (!stopped_) static_cast<void>(pool_.try_post({.must_run = true}, std::move(handler)));
  }

  template <typename F>
  void run_outside_pool(F function) noexcept {
    try {
      const auto later = typename Asio::Require()(io_.get_executor(), Asio::Blocking::never);
      Asio::execute(later, [this, handler = std::move(function)]() mutable {
        // Code on a pool of one thread may rely on nothing running beside it.
        if (pool_.settings().max_threads == 1) pool_.wait_idle();
        std::move(handler)();
      });
    } catch (...) {
      pool_.report_error(std::current_exception());
    }
  }

  void serve() {
    for (;;) {
      try {
        io_.run();
        return;
      } catch (...) {
        pool_.report_error(std::current_exception());
      }
    }
  }

  void let_go() noexcept {
    if (--holds_ != 0) return;
    const std::lock_guard lock(mutex_);
    is_released_ = true;
    released_.notify_all();
  }

  Executor& pool_;
  std::atomic<bool> stopped_{false};
  /// The handlers that the pool has, and one more until join().
  std::atomic<std::size_t> holds_{1};
  std::mutex mutex_;
  std::condition_variable released_;
  bool is_released_ = false;
  // After the above: a handler that is destroyed with it may still post another.
  IoContext io_;
  std::optional<Work> until_joined_{work_of(io_)};
  std::thread thread_;
};

}  // namespace poolwatch::detail
