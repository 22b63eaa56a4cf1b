#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

namespace poolwatch::agent {

/// What the agent's parts tell its own metrics.
class Health {
 public:
  std::atomic<std::uint64_t> client_limit_refusals = 0;
  std::atomic<std::uint64_t> pool_limit_refusals = 0;
  std::atomic<std::uint64_t> invalid_refusals = 0;
  std::atomic<std::uint64_t> bad_frames = 0;
  std::atomic<bool> state_healthy = true;
  std::atomic<bool> token_healthy = false;
  std::atomic<double> scrape_seconds = 0;

  void count_api_request(int status) {
    const std::scoped_lock lock(mutex_);
    ++api_requests_[status];
  }
  std::map<int, std::uint64_t> api_requests() const {
    const std::scoped_lock lock(mutex_);
    return api_requests_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<int, std::uint64_t> api_requests_ = {{200, 0}, {400, 0}, {401, 0}, {404, 0}, {405, 0},
                                                {409, 0}, {413, 0}, {500, 0}, {503, 0}, {504, 0}};
};

}  // namespace poolwatch::agent
