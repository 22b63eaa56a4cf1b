// The routes that change pools and breakers, and the log of changes.

#include <fmt/core.h>

#include <algorithm>

#include "agent/control/settings_json.h"
#include "agent/http/api.h"
#include "agent/http/change_json.h"
#include "agent/json.h"

namespace poolwatch::agent {
namespace {

Result<ChangeRequest> parse_change(std::string_view text, Subject subject) {
  Result<Json::Value> body = parse_json_object(text);
  if (!body) return invalid("the body is " + body.error().message);
  Result<ChangeRequest> request = take_terms(*body);
  if (!request) return request;
  // The settings stand beside those three, or under "settings" as GET shows them.
  if (body->isMember("settings")) {
    Json::Value nested = take_member(*body, "settings");
    if (!body->empty()) {
      return invalid(fmt::format("the field \"{}\" cannot stand beside \"settings\"",
                                 body->getMemberNames().front()));
    }
    *body = std::move(nested);
  }
  const Result<contract::SettingValues> settings = parse_settings(*body, subject);
  if (!settings) return Failed(settings.error());
  if (body->empty()) {
    return invalid(
        fmt::format("no setting is given; send one, such as {}",
                    subject == Subject::pool ? R"({"max_threads": 16})" : R"({"timeout": "2s"})"));
  }
  request->settings = *settings;
  return request;
}

Json::Value outcome_json(const Outcome& outcome) {
  Json::Value body;
  write_key(outcome.key, body);
  body[plural(outcome.key.subject)] = Json::arrayValue;
  write_outcome(outcome, body);
  return body;
}

Result<Json::Value> change_pool(const ApiCall& call, Controller& controller, const Clock& clock) {
  const Result<ChangeRequest> request = parse_change(call.request.body, call.selector.subject);
  if (!request) return invalid(call.selector.pool.value_or("") + ": " + request.error().message);
  const Result<Outcome> outcome = controller.change(call.selector, *request);
  if (!outcome) return Failed(outcome.error());
  Json::Value body = outcome_json(*outcome);
  write_terms(*request, outcome->expires_at, clock, body);
  return body;
}

Result<Json::Value> reset_pool(const ApiCall& call, Controller& controller) {
  // To ignore a body would turn {"dry_run": true} into a real reset.
  if (!call.request.body.empty()) return invalid("a reset takes no body");
  const Result<Outcome> outcome = controller.reset(call.selector);
  if (!outcome) return Failed(outcome.error());
  Json::Value body = outcome_json(*outcome);
  body["removed"] = outcome->removed;
  return body;
}

Json::Value list_changes(const Selector& selector, const ChangeLog& changes) {
  const auto is_selected = [&selector](const Json::Value& index) {
    return index.isUInt() && index.asUInt() == selector.process_index;
  };
  Json::Value body;
  Json::Value& items = body["changes"] = Json::arrayValue;
  for (const Json::Value& entry : changes.entries()) {
    const Json::Value& indexes = entry["process_indexes"];
    if (selector.matches(read_key(entry)) &&
        (!selector.process_index || std::any_of(indexes.begin(), indexes.end(), is_selected))) {
      items.append(entry);
    }
  }
  return body;
}

}  // namespace

void add_change_routes(Api& api, const Clock& clock, Controller& controller,
                       const ChangeLog& changes) {
  for (const Subject subject : {Subject::pool, Subject::breaker}) {
    const std::string path = fmt::format("/api/v1/{}/NAME", plural(subject));
    api.add(subject, {"PATCH", path,
                      [&](const ApiCall& call) { return change_pool(call, controller, clock); }});
    api.add(subject, {"DELETE", path + "/override",
                      [&](const ApiCall& call) { return reset_pool(call, controller); }});
  }
  for (const char* path : {"/api/v1/changes", "/api/v1/changes/NAME"}) {
    api.add(std::nullopt, {"GET", path, [&](const ApiCall& call) -> Result<Json::Value> {
                             return list_changes(call.selector, changes);
                           }});
  }
}

}  // namespace poolwatch::agent
