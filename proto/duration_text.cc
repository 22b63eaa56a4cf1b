#include "proto/duration_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace poolwatch::contract {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t nanoseconds;
};

constexpr std::array<Unit, 8> kUnits = {{{"d", 86'400'000'000'000},
                                         {"h", 3'600'000'000'000},
                                         {"m", 60'000'000'000},
                                         {"s", 1'000'000'000},
                                         {"ms", 1'000'000},
                                         {"us", 1'000},
                                         {"µs", 1'000},
                                         {"ns", 1}}};

constexpr std::string_view kDigits = "0123456789";

std::string_view take_prefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

}  // namespace

std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  if (text == "0") return std::chrono::nanoseconds::zero();
  std::int64_t total = 0;
  const Unit* first_allowed = kUnits.data();
  do {
    const std::string_view whole = take_prefix(text, text.find_first_not_of(kDigits));
    std::string_view fraction;
    if (text.starts_with('.')) {
      fraction = take_prefix(text, text.find_first_not_of(kDigits, 1)).substr(1);
    }
    const std::string_view name = take_prefix(text, text.find_first_of(kDigits));
    const Unit* unit = std::find_if(first_allowed, kUnits.end(),
                                    [name](const Unit& known) { return known.name == name; });
    std::int64_t value = 0;
    if (unit == kUnits.end() ||
        std::from_chars(whole.begin(), whole.end(), value).ec != std::errc{} ||
        __builtin_mul_overflow(value, unit->nanoseconds, &value) ||
        __builtin_add_overflow(total, value, &total)) {
      return std::nullopt;
    }
    std::int64_t place = unit->nanoseconds;
    for (const char digit : fraction) {
      place /= 10;
      if (__builtin_add_overflow(total, (digit - '0') * place, &total)) return std::nullopt;
    }
    first_allowed = unit + 1;
  } while (!text.empty());
  return std::chrono::nanoseconds(total);
}

std::string format_duration(std::chrono::nanoseconds duration) {
  std::int64_t rest = duration.count();
  if (rest == 0) return "0s";
  std::string text = rest < 0 ? "-" : "";
  for (const Unit& unit : kUnits) {
    const std::int64_t count = rest / unit.nanoseconds;
    rest %= unit.nanoseconds;
    if (count == 0) continue;
    text += std::to_string(count).substr(count < 0 ? 1 : 0);
    text += unit.name;
  }
  return text;
}

}  // namespace poolwatch::contract
