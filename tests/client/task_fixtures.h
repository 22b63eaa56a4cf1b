#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "poolwatch/poolwatch.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Holds tasks until it is opened or destroyed. Declare it after the pool.
class Gate {
 public:
  Gate() = default;
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  auto task() const {
    return [state = state_] {
      std::unique_lock lock(state->mutex);
      ++state->arrived;
      state->changed.notify_all();
      state->changed.wait(lock, [&] { return state->is_open; });
    };
  }

  /// Whether so many of its tasks have started.
  [[nodiscard]] bool holds(int count) const {
    std::unique_lock lock(state_->mutex);
    return state_->changed.wait_for(lock, 30s, [&] { return state_->arrived >= count; });
  }

  /// Keeps `count` more workers busy.
  void occupy(Executor& pool, int count = 1) {
    for (int i = 0; i < count; ++i) pool.post(task());
    occupied_ += count;
    ASSERT_TRUE(holds(occupied_));
  }

  void open() {
    const std::lock_guard lock(state_->mutex);
    state_->is_open = true;
    state_->changed.notify_all();
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    int arrived = 0;
    bool is_open = false;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
  int occupied_ = 0;
};

/// What happened, in order, on any thread.
template <typename T>
class Log {
 public:
  void add(T entry) {
    const std::lock_guard lock(mutex_);
    entries_.push_back(std::move(entry));
  }
  auto adder(T entry) {
    return [this, entry = std::move(entry)] { add(entry); };
  }
  std::vector<T> entries() const {
    const std::lock_guard lock(mutex_);
    return entries_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> entries_;
};

inline ErrorHandler errors_to(Log<std::string>& log) {
  return [&log](const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& thrown) {
      log.add(thrown.what());
    }
  };
}

/// The reason of the Rejected that `action` throws, if it does.
template <typename Action>
std::optional<RejectReason> rejection_of(Action action) {
  try {
    action();
  } catch (const Rejected& rejected) {
    return rejected.reason();
  }
  return std::nullopt;
}

template <typename T>
std::optional<RejectReason> rejection_in(std::future<T>& future) {
  // Shared, so that the state outlives the look at its exception. Otherwise only libstdc++'s own
  // count of references orders that look before the exception is freed, and ThreadSanitizer cannot
  // see it.
  const std::shared_future<T> shared = future.share();
  return rejection_of([&] { shared.get(); });
}

}  // namespace poolwatch::test
