#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "agent/clock.h"

namespace poolwatch::agent {

/// Random secrets that stand in for the token for a while. Each remembers the token that it was
/// issued under, so that it is worth nothing once that has been rotated.
class Passes {
 public:
  /// Past this many, the oldest ends.
  static constexpr std::size_t kMost = 64;

  Passes(const Clock& clock, Duration lifetime) : clock_(clock), lifetime_(lifetime) {}

  std::string issue(std::string token);
  /// The token behind a pass that has not ended.
  std::optional<std::string> show(std::string_view secret) { return find(secret, false); }
  /// The same, and it ends the pass.
  std::optional<std::string> spend(std::string_view secret) { return find(secret, true); }

  Duration lifetime() const { return lifetime_; }

 private:
  struct Pass {
    std::string secret;
    std::string token;
    Instant ends_at;
  };

  std::optional<std::string> find(std::string_view secret, bool end_it);

  const Clock& clock_;
  const Duration lifetime_;

  std::mutex mutex_;
  std::deque<Pass> passes_;
};

}  // namespace poolwatch::agent
