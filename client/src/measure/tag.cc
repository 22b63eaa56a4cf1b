#include "client/src/measure/tag.h"

#include <charconv>
#include <functional>

namespace poolwatch::internal {

void Tag::shorten(std::string_view text) {
  constexpr std::size_t kHashDigits = 16;
  std::size_t kept = text_.size() - kHashDigits - 1;
  // Not in the middle of a UTF-8 character.
  for (int step = 0; step < 3 && (text[kept] & 0xc0) == 0x80; ++step) --kept;
  text.copy(text_.data(), kept);
  text_[kept] = '~';
  const char* end =
      std::to_chars(&text_[kept + 1], text_.end(), std::hash<std::string_view>()(text), 16).ptr;
  size_ = static_cast<std::uint8_t>(end - text_.data());
}

}  // namespace poolwatch::internal
