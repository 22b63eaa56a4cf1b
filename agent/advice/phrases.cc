#include "agent/advice/phrases.h"

#include <fmt/core.h>

namespace poolwatch::agent::phrase {

std::string number(double value) {
  if (value < 99.95) return value < 1 ? fmt::format("{:.2g}", value) : fmt::format("{:.3g}", value);
  std::string digits = fmt::format("{:.0f}", value);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string time(double seconds) {
  if (seconds < 1e-3) return number(seconds * 1e6) + " µs";
  if (seconds < 1) return number(seconds * 1e3) + " ms";
  return seconds < 120 ? number(seconds) + " s" : number(seconds / 60) + " minutes";
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string threads(std::int64_t count) {
  return number(static_cast<double>(count)) + (count == 1 ? " thread" : " threads");
}

}  // namespace poolwatch::agent::phrase
