#pragma once

#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace examples {

/// Throws std::invalid_argument, naming the argument, unless the text is a number in the range.
inline std::int64_t number_argument(std::string_view name, std::string_view text,
                                    std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) {
    throw std::invalid_argument(std::string(name) + " must be a whole number from " +
                                std::to_string(least) + " to " + std::to_string(most));
  }
  return number;
}

}  // namespace examples
