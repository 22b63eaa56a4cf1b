#include "agent/safe_text.h"

#include <fmt/format.h>
#include <utf8.h>

namespace poolwatch::agent {
namespace {

/// C0, DEL and C1, and the characters that break a line or reverse its direction.
bool is_control(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool starts_with_escape(std::string_view text) {
  return text.size() >= 4 && text.starts_with("\\x") &&
         text.substr(2, 2).find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string escape_bytes(std::string_view bytes, bool keep_distinct) {
  std::string text;
  const auto escape = [&text](std::string_view part) {
    for (const char byte : part) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  };
  const char* at = bytes.begin();
  while (at != bytes.end()) {
    const char* valid_end = utf8::find_invalid(at, bytes.end());
    while (at != valid_end) {
      const char* start = at;
      if (is_control(utf8::unchecked::next(at)) ||
          (keep_distinct && starts_with_escape({start, valid_end}))) {
        escape({start, at});
      } else {
        text.append(start, at);
      }
    }
    if (at != bytes.end()) escape({at++, 1});
  }
  return text;
}

}  // namespace

std::string printable(std::string_view bytes) { return escape_bytes(bytes, false); }
std::string name_text(std::string_view bytes) { return escape_bytes(bytes, true); }

std::size_t display_width(std::string_view text) {
  // fmt knows the widths, and tells them only through the padding that it adds.
  const std::size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:{}}", text, room) - text.size());
}

}  // namespace poolwatch::agent
