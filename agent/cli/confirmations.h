#pragma once

#include <json/value.h>

#include <optional>
#include <string>

#include "agent/cli/command.h"
#include "agent/subject.h"

namespace poolwatch::agent {

/// The name of the pool or breaker that an item of an answer is about. A breaker's says so.
std::string member_cell(const Json::Value& item);

/// What changed in each of the answer's `pools` and `breakers`, and then the sentence `outcome`.
/// With --tsv it is a table. `subject` is absent where the answer may have both.
void show_confirmations(const Invocation& invocation, std::optional<Subject> subject,
                        const Json::Value& answer, const std::string& outcome);

}  // namespace poolwatch::agent
