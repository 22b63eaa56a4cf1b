#pragma once

#include <string>

#include "agent/http/api.h"
#include "agent/inspect/inspections.h"

namespace poolwatch::agent {

inline constexpr const char* kDefaultProfileSeconds = "10";

/// A profile's length, such as "10" or "0.5", in milliseconds.
Result<std::uint32_t> parse_profile_seconds(const std::string& text);

void add_inspect_routes(Api& api, Inspections& inspections);

}  // namespace poolwatch::agent
