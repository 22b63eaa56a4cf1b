#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "agent/health.h"
#include "agent/result.h"
#include "agent/state/state_directory.h"

namespace poolwatch::agent {

/// The token in a file, without the white space or byte-order mark that an editor put around it.
Result<std::string> read_token(const std::string& path);

/// 256 random bits, in hexadecimal.
std::string random_token();

bool same_secret(std::string_view offered, std::string_view secret);

/// The secret that guards the control API. Without one the API is shut.
class Token {
 public:
  /// Follows `file`; or, if that is empty, keeps a random token in the state directory.
  Token(std::string file, StateDirectory& state, Health& health);

  /// Picks up a rotated or repaired token.
  void refresh();

  bool usable() const;
  bool matches(std::string_view offered) const;

 private:
  const std::string file_;
  StateDirectory& state_;
  Health& health_;
  std::string generated_;
  std::string logged_fault_;

  mutable std::mutex mutex_;
  std::optional<std::string> value_;
};

}  // namespace poolwatch::agent
