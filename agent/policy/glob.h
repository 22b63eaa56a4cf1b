#pragma once

#include <string>
#include <string_view>

namespace poolwatch::agent {

/// Matches whole names, with `*`, `?`, `[a-z]` and `[!a-z]`; and the name that is spelt like
/// itself. Unlike fnmatch() it counts characters rather than bytes, whatever the locale.
class Glob {
 public:
  /// Patterns and names are valid UTF-8.
  explicit Glob(std::string pattern);

  const std::string& text() const { return text_; }
  bool matches(std::string_view name) const;

 private:
  std::string text_;
  std::u32string pattern_;
};

}  // namespace poolwatch::agent
