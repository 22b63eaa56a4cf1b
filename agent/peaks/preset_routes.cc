// The routes that list presets, and apply them by hand.

#include <fmt/core.h>

#include <set>

#include "agent/control/settings_json.h"
#include "agent/http/change_json.h"
#include "agent/peaks/peaks.h"

namespace poolwatch::agent {
namespace {

/// The call's NAME is a preset's, so only the rest narrows.
bool is_in_scope(const ApiCall& call, const PoolKey& key) {
  return call.selector.application.value_or(key.application) == key.application;
}

bool is_in_scope(const ApiCall& call, const PoolSnapshot& pool) {
  return is_in_scope(call, pool.key()) &&
         call.selector.process_index.value_or(pool.process.index) == pool.process.index;
}

Json::Value defined_preset_json(const std::vector<PolicyEntry>& entries,
                                const std::string& region) {
  Json::Value list(Json::arrayValue);
  for (const PolicyEntry& entry : entries) {
    Json::Value& item = list.append(Json::objectValue);
    write_key({entry.target.application.text(), entry.target.name.text(), entry.subject}, item);
    item["settings"] =
        settings_json(entry.settings_for(region).value_or(contract::SettingValues{}));
  }
  return list;
}

Json::Value list_presets(const ApiCall& call, const PeakParts& parts) {
  std::map<std::string, Json::Value> presets;
  const auto preset_named = [&presets](const std::string& name) -> Json::Value& {
    Json::Value& preset = presets[name];
    if (preset.isNull()) {
      preset["name"] = name;
      preset["defined"] = false;
      preset["entries"] = preset["active"] = Json::arrayValue;
    }
    return preset;
  };
  const std::shared_ptr<const Policy> policy = parts.policy.in_force();
  for (const auto& [name, entries] : policy->presets) {
    preset_named(name)["defined"] = true;
    preset_named(name)["entries"] = defined_preset_json(entries, parts.policy.region());
  }
  for (const PoolPointer& pool : parts.table.all_live()) {
    if (!is_in_scope(call, *pool) || call.selector.pool.value_or(pool->name) != pool->name)
      continue;
    for (const wire::Layer& layer : pool->report().configuration().layers()) {
      if (layer.preset().empty()) continue;
      Json::Value item;
      write_key(pool->key(), item);
      item["process_index"] = pool->process.index;
      item["layer"] = layer.name();
      if (!layer.refusal().empty()) item["refusal"] = layer.refusal();
      // A level's layer has an expiry too, but that is only its lease.
      if (layer.has_expires_at() && layer.name() != kDegradation) {
        item["expires_at"] = format_time(parts.clock.to_wall(from_wire(layer.expires_at())));
      }
      Json::Value& active = preset_named(layer.preset())["active"];
      if (active.empty() || active[active.size() - 1] != item) active.append(item);
    }
  }
  Json::Value body;
  body["presets"] = Json::arrayValue;
  for (auto& [name, preset] : presets) body["presets"].append(std::move(preset));
  return body;
}

Failed no_such_preset(const std::string& name) {
  return not_found(
      fmt::format("the policy has no preset named \"{}\"; `poolwatch presets` lists them", name));
}

Json::Value preset_outcome_json(const std::string& name, const Outcome& outcome) {
  Json::Value body;
  body["preset"] = name;
  body["pools"] = body["breakers"] = Json::arrayValue;
  write_outcome(outcome, body);
  return body;
}

Result<Json::Value> apply_preset(const ApiCall& call, const PeakParts& parts) {
  const std::string& name = *call.selector.pool;
  Result<Json::Value> fields = parse_body(call.request.body);
  if (!fields) return fields;
  Result<ChangeRequest> request = take_terms(*fields);
  if (!request) return Failed(request.error());
  if (const auto failure = find_unknown_field(*fields, "ttl, reason and dry_run")) return *failure;
  request->preset = name;
  const std::shared_ptr<const Policy> policy = parts.policy.in_force();
  if (!policy->presets.contains(name)) return no_such_preset(name);

  const Selector& scope = call.selector;
  std::map<PoolKey, contract::SettingValues> settings;
  for (const PoolPointer& pool : parts.table.all_live()) {
    if (!is_in_scope(call, *pool) || settings.contains(pool->key())) continue;
    const EntryLayers layers = preset_layers(*policy, {name}, *pool, parts.policy.region());
    if (!layers.empty()) settings[pool->key()] = merged(layers);
  }
  if (settings.empty()) {
    return not_found(
        fmt::format("the preset \"{}\" matches no live pool or breaker{}; `poolwatch presets` "
                    "shows its entries",
                    name, call.request.query.empty() ? "" : " in those processes"));
  }
  const Result<Outcome> outcome =
      parts.controller.change_all(settings, scope.process_index, *request);
  if (!outcome) return Failed(outcome.error());
  Json::Value body = preset_outcome_json(name, *outcome);
  write_terms(*request, outcome->expires_at, parts.clock, body);
  return body;
}

/// It goes by the stored overrides, so it works for a preset that the policy has lost since.
Result<Json::Value> withdraw_preset(const ApiCall& call, const PeakParts& parts) {
  if (!call.request.body.empty()) return invalid("a reset takes no body");
  const std::string& name = *call.selector.pool;
  const Selector& scope = call.selector;
  std::set<PoolKey> keys;
  for (const auto& [key, overrides] : parts.overrides.all()) {
    for (const Override& one : overrides) {
      const bool in_scope =
          is_in_scope(call, key) && (!scope.process_index || one.applies_to(*scope.process_index));
      if (in_scope && !name.empty() && one.preset == name) keys.insert(key);
    }
  }
  if (keys.empty() && !parts.policy.in_force()->presets.contains(name)) return no_such_preset(name);
  const Result<Outcome> outcome = parts.controller.reset_all(keys, scope.process_index, name);
  if (!outcome) return Failed(outcome.error());
  Json::Value body = preset_outcome_json(name, *outcome);
  body["removed"] = outcome->removed;
  return body;
}

}  // namespace

void add_preset_routes(Api& api, const PeakParts& parts) {
  api.add({"GET", "/api/v1/presets", [parts](const ApiCall& call) -> Result<Json::Value> {
             return list_presets(call, parts);
           }});
  api.add({"POST", "/api/v1/presets/NAME/apply",
           [parts](const ApiCall& call) { return apply_preset(call, parts); }});
  api.add({"DELETE", "/api/v1/presets/NAME/apply",
           [parts](const ApiCall& call) { return withdraw_preset(call, parts); }});
}

}  // namespace poolwatch::agent
