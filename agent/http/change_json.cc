#include "agent/http/change_json.h"

#include <fmt/core.h>

#include "agent/control/settings_json.h"
#include "agent/json.h"
#include "agent/safe_text.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

constexpr std::size_t kMaxReasonBytes = 500;

Result<Duration> parse_ttl(const Json::Value& value) {
  const auto ttl = value.isString() ? contract::parse_duration(value.asString()) : std::nullopt;
  if (!ttl) return invalid("ttl must be a duration such as 30s, 15m or 1h30m");
  if (ttl->count() == 0 || ttl->count() > contract::kLongestDuration) {
    return invalid("ttl must be above 0 and at most 365d; leave it out for a change that stays");
  }
  return *ttl;
}

}  // namespace

Result<Json::Value> parse_body(const std::string& text) {
  Result<Json::Value> body = parse_json_object(text.empty() ? "{}" : text);
  if (!body) return invalid("the body is " + body.error().message);
  return body;
}

std::string scalar_text(const Json::Value& value) {
  if (value.isString()) return value.asString();
  return value.isNumeric() ? fmt::format("{}", value.asDouble()) : "";
}

std::optional<Failed> find_unknown_field(const Json::Value& rest, const char* known) {
  if (rest.empty()) return std::nullopt;
  return invalid(fmt::format("unknown field \"{:.100}\"; the fields are {}",
                             printable(rest.getMemberNames().front()), known));
}

Json::Value take_member(Json::Value& object, const char* name) {
  Json::Value member;
  object.removeMember(name, &member);
  return member;
}

Result<ChangeRequest> take_terms(Json::Value& body) {
  ChangeRequest request;
  if (const Json::Value value = take_member(body, "ttl"); !value.isNull()) {
    const Result<Duration> ttl = parse_ttl(value);
    if (!ttl) return Failed(ttl.error());
    request.ttl = *ttl;
  }
  if (const Json::Value value = take_member(body, "reason"); !value.isNull()) {
    if (!value.isString() || value.asString().size() > kMaxReasonBytes) {
      return invalid(fmt::format("reason must be text of at most {} bytes", kMaxReasonBytes));
    }
    request.reason = printable(value.asString());
  }
  if (body.isMember("dry_run")) {
    const Json::Value value = take_member(body, "dry_run");
    if (!value.isBool()) return invalid("dry_run must be true or false");
    request.dry_run = value.asBool();
  }
  return request;
}

void write_storage(const std::optional<std::string>& fault, Json::Value& body) {
  body["stored"] = !fault;
  if (!fault) return;
  body["warning"] =
      printable("the change is in force, but a restart of the agent would undo it: " + *fault);
}

void write_outcome(const Outcome& outcome, Json::Value& body) {
  for (const auto& [pool, reply] : outcome.confirmations) {
    Json::Value& item = body[plural(pool->subject)].append(Json::objectValue);
    write_key(pool->key(), item);
    item["process_index"] = pool->process.index;
    item["before"] = settings_json(reply.before().settings());
    item["after"] = settings_json(reply.after().settings());
  }
  write_storage(outcome.storage_fault, body);
}

void write_terms(const ChangeRequest& request, std::optional<Instant> expires_at,
                 const Clock& clock, Json::Value& body) {
  body["dry_run"] = request.dry_run;
  if (request.dry_run) body["stored"] = false;
  if (expires_at) body["expires_at"] = format_time(clock.to_wall(*expires_at));
}

}  // namespace poolwatch::agent
