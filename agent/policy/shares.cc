#include "agent/policy/shares.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

namespace poolwatch::agent {
namespace {

constexpr double kLargestWeight = 1e9;

/// Of "40%" or "0.4".
std::optional<double> share_weight(std::string_view text) {
  if (text.ends_with('%')) text = text.substr(0, text.find_last_not_of(' ', text.size() - 2) + 1);
  double weight = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), weight);
  const bool sound = error == std::errc{} && end == text.end() && !std::signbit(weight);
  return sound && weight <= kLargestWeight ? std::optional(weight) : std::nullopt;
}

double sum_of_shares(const Json::Value& shares) {
  double sum = 0;
  for (const Json::Value& share : shares) sum += share_weight(share.asString()).value_or(0);
  return sum;
}

std::string find_shares_fault(const Json::Value& shares) {
  Json::ArrayIndex percentages = 0;
  for (const Json::Value& share : shares) percentages += share.asString().ends_with('%') ? 1 : 0;
  const double sum = sum_of_shares(shares);
  if (percentages == 0) return sum > 0 ? "" : "the shares are all 0";
  if (percentages < shares.size()) return "write % after all of the shares, or after none";
  // Three times 33% is near enough.
  return std::abs(sum - 100) <= 1 ? "" : fmt::format("the shares add up to {:g}%, not 100%", sum);
}

}  // namespace

Form shares_form() {
  Json::Value schema = schema_of(R"({"type": ["number", "string"], "minimum": 0,
      "pattern": "^([0-9]{1,9}(\\.[0-9]+)?|(100(\\.0+)?|[0-9]{1,2}(\\.[0-9]+)?) ?%)$"})");
  schema["maximum"] = kLargestWeight;
  const Form share = scalar_form(
      schema, "a percentage such as 40%, or a weight such as 0.4", [](const std::string& text) {
        const std::optional<double> weight = share_weight(text);
        return weight ? fmt::format("{}{}", *weight, text.ends_with('%') ? "%" : "")
                      : Json::Value();
      });
  return with_rule(map_form(share), schema_of(R"({
      "not": {"additionalProperties": {"enum": [0, "0", "0%"]}},
      "anyOf": [{"additionalProperties": {"type": "string", "pattern": "%$"}},
                {"additionalProperties": {"pattern": "^[^%]*$"}}]})"),
                   find_shares_fault);
}

std::map<std::string, std::int64_t> divide_by_shares(std::int64_t total,
                                                     const Json::Value& shares) {
  const double sum = sum_of_shares(shares);
  std::map<std::string, std::int64_t> parts;
  // The largest remainders get what rounding down leaves, and equal ones go by name.
  std::multimap<double, std::string, std::greater<>> remainders;
  std::int64_t left = total;
  for (const std::string& region : shares.getMemberNames()) {
    const double exact =
        static_cast<double>(total) * share_weight(shares[region].asString()).value_or(0) / sum;
    left -= parts[region] = static_cast<std::int64_t>(exact);
    remainders.emplace(exact - std::floor(exact), region);
  }
  for (const auto& [remainder, region] : remainders) {
    if (left-- > 0) ++parts[region];
  }
  return parts;
}

}  // namespace poolwatch::agent
