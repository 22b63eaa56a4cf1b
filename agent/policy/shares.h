#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/policy/form.h"

namespace poolwatch::agent {

/// Each region's share: all percentages that add up to 100, or all plain weights.
Form shares_form();

/// Divides `total` by canonical shares. The parts add up to it, and each is less than one away from
/// its exact share.
std::map<std::string, std::int64_t> divide_by_shares(std::int64_t total, const Json::Value& shares);

}  // namespace poolwatch::agent
