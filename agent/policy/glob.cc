#include "agent/policy/glob.h"

#include <utf8.h>

#include <iterator>
#include <optional>

namespace poolwatch::agent {
namespace {

std::u32string characters_of(std::string_view text) {
  std::u32string characters;
  utf8::utf8to32(text.begin(), text.end(), std::back_inserter(characters));
  return characters;
}

/// The length of the element that `pattern` starts with, if it takes `letter`; else 0.
std::size_t glob_step(std::u32string_view pattern, char32_t letter) {
  if (pattern.empty()) return 0;
  const bool negated = pattern.starts_with(U"[!") || pattern.starts_with(U"[^");
  const std::size_t first = negated ? 2 : 1;
  const std::size_t end = pattern[0] == '[' ? pattern.find(']', first + 1) : std::u32string::npos;
  if (end == std::u32string::npos) return pattern[0] == '?' || pattern[0] == letter ? 1 : 0;
  bool found = false;
  for (std::size_t at = first; at < end; ++at) {
    const char32_t low = pattern[at];
    if (at + 2 < end && pattern[at + 1] == '-') at += 2;
    found = found || (low <= letter && letter <= pattern[at]);
  }
  return found == negated ? 0 : end + 1;
}

}  // namespace

Glob::Glob(std::string pattern) : text_(std::move(pattern)), pattern_(characters_of(text_)) {}

bool Glob::matches(std::string_view name) const {
  if (name == text_) return true;
  // Most patterns fail on the text before their first wildcard, which needs no decoding.
  const std::size_t plain = text_.find_first_of("*?[");
  if (plain == std::string::npos || !name.starts_with({text_.data(), plain})) return false;

  const std::u32string letters = characters_of(name);
  std::u32string_view pattern = pattern_;
  // Only the latest * ever needs to take more, so there is no deeper backtracking.
  std::optional<std::u32string_view> after_star;
  std::size_t star_end = 0;
  for (std::size_t at = 0; at < letters.size();) {
    if (pattern.starts_with('*')) {
      after_star = pattern = pattern.substr(1);
      star_end = at;
    } else if (const std::size_t length = glob_step(pattern, letters[at]); length > 0) {
      pattern.remove_prefix(length);
      ++at;
    } else if (after_star) {
      pattern = *after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::u32string::npos;
}

}  // namespace poolwatch::agent
