#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace poolwatch::test {

/// Something remote with no limit of its own: it answers each request after a fixed delay.
class Upstream {
 public:
  explicit Upstream(std::chrono::milliseconds delay) : delay_(delay) {}

  void ask(std::function<void()> answer) {
    const std::lock_guard lock(mutex_);
    due_.emplace_back(std::chrono::steady_clock::now() + delay_, std::move(answer));
    if (due_.size() == 1) changed_.notify_one();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return !due_.empty(); })) {
      const auto [when, answer] = std::move(due_.front());
      due_.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(when);
      answer();
      lock.lock();
    }
  }

  const std::chrono::milliseconds delay_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::pair<std::chrono::steady_clock::time_point, std::function<void()>>> due_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace poolwatch::test
