#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::agent {

std::string percent_encode(const std::string& text);

/// In a query, unlike a path, "+" is a space.
std::string percent_decode(std::string_view text, bool in_query);

/// The pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// ASCII letters only, as HTTP compares them.
std::string lower_case(std::string text);

/// Decimal digits, and nothing else.
std::optional<std::uint32_t> parse_number(std::string_view text);

}  // namespace poolwatch::agent
