#include "agent/console/passes.h"

#include <algorithm>

#include "agent/state/token.h"

namespace poolwatch::agent {

std::string Passes::issue(std::string token) {
  const std::scoped_lock lock(mutex_);
  if (passes_.size() == kMost) passes_.pop_front();
  passes_.push_back({random_token(), std::move(token), clock_.now() + lifetime_});
  return passes_.back().secret;
}

std::optional<std::string> Passes::find(std::string_view secret, bool end_it) {
  const std::scoped_lock lock(mutex_);
  while (!passes_.empty() && passes_.front().ends_at <= clock_.now()) passes_.pop_front();
  const auto pass = std::ranges::find_if(
      passes_, [secret](const Pass& one) { return same_secret(secret, one.secret); });
  if (pass == passes_.end()) return std::nullopt;
  std::string token = pass->token;
  if (end_it) passes_.erase(pass);
  return token;
}

}  // namespace poolwatch::agent
