#include "agent/http/url.h"

#include <civetweb.h>

#include <cctype>
#include <charconv>

namespace poolwatch::agent {

std::string percent_encode(const std::string& text) {
  std::string encoded(3 * text.size() + 1, '\0');
  encoded.resize(mg_url_encode(text.c_str(), encoded.data(), encoded.size()));
  return encoded;
}

std::string percent_decode(std::string_view text, bool in_query) {
  std::string decoded(text.size() + 1, '\0');
  decoded.resize(mg_url_decode(text.data(), static_cast<int>(text.size()), decoded.data(),
                               static_cast<int>(decoded.size()), in_query ? 1 : 0));
  return decoded;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

std::optional<std::uint32_t> parse_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace poolwatch::agent
