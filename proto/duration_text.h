#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::contract {

/// Reads "250ms", "1.5s" or "1h30m". The units are d, h, m, s, ms, us (or µs) and ns, largest
/// first. A number without a unit is ambiguous and is refused, but for "0".
std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text);

/// The exact inverse of parse_duration().
std::string format_duration(std::chrono::nanoseconds duration);

}  // namespace poolwatch::contract
