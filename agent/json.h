#pragma once

#include <json/value.h>

#include <string>
#include <string_view>

#include "agent/result.h"

namespace poolwatch::agent {

/// Strict: no comments, repeated keys or trailing text, and at most 16 levels.
Result<Json::Value> parse_json_object(std::string_view text);

/// Indented, and ending in a newline.
std::string to_text(const Json::Value& value);

/// On one line, with no newline.
std::string to_line(const Json::Value& value);

}  // namespace poolwatch::agent
