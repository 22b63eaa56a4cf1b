#pragma once

#include <json/value.h>

#include <string>
#include <vector>

#include "agent/inspect/inspections.h"

namespace poolwatch::agent {

enum class StackOrder : std::uint8_t { commonest, oldest, busiest };

/// The bodies of GET .../stacks and GET .../profile.
Json::Value stacks_json(const std::vector<ProcessInspection>& processes, StackOrder order);
Json::Value profile_json(const std::vector<ProcessInspection>& processes);

/// For a frame of stacks_json(): its function's short name, or else its module and offset.
std::string frame_label(const Json::Value& frame);

}  // namespace poolwatch::agent
