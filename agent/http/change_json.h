#pragma once

#include <json/value.h>

#include <optional>
#include <string>

#include "agent/control/controller.h"

/// What the bodies and the answers of all changing routes have in common.
namespace poolwatch::agent {

/// A JSON object. No body at all is an empty one.
Result<Json::Value> parse_body(const std::string& text);

/// A text or a number as it is written; empty for anything else.
std::string scalar_text(const Json::Value& value);

/// For what is left of a body once the fields in `known` are taken.
std::optional<Failed> find_unknown_field(const Json::Value& rest, const char* known);

/// Removes it from `object`. Null if it was not there.
Json::Value take_member(Json::Value& object, const char* name);

/// Takes `ttl`, `reason` and `dry_run` out of `body`.
Result<ChangeRequest> take_terms(Json::Value& body);

/// `stored`, and a `warning` with the fault, if any.
void write_storage(const std::optional<std::string>& fault, Json::Value& body);
/// Those, and an item of `pools` or `breakers` for each confirmation.
void write_outcome(const Outcome& outcome, Json::Value& body);
/// `dry_run` and `expires_at`. Call it after write_outcome().
void write_terms(const ChangeRequest& request, std::optional<Instant> expires_at,
                 const Clock& clock, Json::Value& body);

}  // namespace poolwatch::agent
