#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace poolwatch::agent {

struct PolicyHealth {
  /// Whether the file, as last read, was accepted.
  bool healthy = false;
  /// Of the policy in force; empty if none is.
  std::string hash;
  std::uint64_t accepted = 0;
  std::uint64_t refused = 0;
  /// Entries that match a live pool, and have no share for the agent's region.
  std::size_t entries_without_share = 0;
};

/// What the agent's parts tell its own metrics.
class Health {
 public:
  std::atomic<std::uint64_t> client_limit_refusals = 0;
  std::atomic<std::uint64_t> pool_limit_refusals = 0;
  std::atomic<std::uint64_t> series_limit_refusals = 0;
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

  void set_policy(const PolicyHealth& policy) {
    const std::scoped_lock lock(mutex_);
    policy_ = policy;
  }
  /// Nothing if the agent has no policy file.
  std::optional<PolicyHealth> policy() const {
    const std::scoped_lock lock(mutex_);
    return policy_;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<PolicyHealth> policy_;
  std::map<int, std::uint64_t> api_requests_ = {{200, 0}, {400, 0}, {401, 0}, {404, 0}, {405, 0},
                                                {409, 0}, {413, 0}, {500, 0}, {503, 0}, {504, 0}};
};

}  // namespace poolwatch::agent
