#pragma once

#include <string>

namespace poolwatch::internal {

/// ConnectionOptions, with what configure() left unset filled in.
struct Environment {
  std::string application;
  /// Empty for the default.
  std::string socket;
  bool disabled = false;
};

Environment read_environment();

}  // namespace poolwatch::internal
