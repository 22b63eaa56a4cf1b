#pragma once

#include <json/value.h>

#include <string>

/// Two views of a profile_json().
namespace poolwatch::agent {

/// A line for each stack: "outer;inner;[state] MILLISECONDS", as flame graph tools read it.
std::string folded_stacks(const Json::Value& profile);

/// A standalone SVG.
std::string flame_graph(const Json::Value& profile);

}  // namespace poolwatch::agent
