// The keys of a policy file. A new one is a Field here, which brings its errors, its schema and its
// part in the hash; and a member of Policy, filled from the canonical value.

#include "agent/policy/policy.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>

#include "agent/json.h"
#include "agent/policy/value_forms.h"

namespace poolwatch::agent {
namespace {

/// A reference may stand above what it names, so the names are read first.
std::vector<std::string> preset_names_in(const YamlNode& root) {
  std::vector<std::string> names;
  for (const auto& [key, value] : root.members) {
    if (key->text != "presets") continue;
    for (const YamlNode::Member& preset : value->members) names.push_back(preset.key->text);
  }
  return names;
}

Form preset_reference_form(std::vector<std::string> names) {
  return with_rule(name_form(), {}, [names = std::move(names)](const Json::Value& name) {
    if (std::ranges::contains(names, name.asString())) return std::string();
    return fmt::format("no preset is named \"{}\"; {:.500}", name.asString(),
                       names.empty() ? "define it under \"presets:\""
                                     : fmt::format("the policy has {}", fmt::join(names, ", ")));
  });
}

Form policy_form(std::vector<std::string> preset_names) {
  const Form presets =
      one_or_list_form(preset_reference_form(std::move(preset_names)), kMaxPresets);
  std::vector<Field> fields = entry_list_fields(/*in_preset=*/false);
  fields.push_back({"presets",
                    "Named lists of entries, for levels, schedules and operators to apply",
                    named_map_form(name_form(), object_form(entry_list_fields(/*in_preset=*/true)),
                                   kMaxPresets)});
  fields.push_back(
      {"degradation", "When a process goes to which level, and the presets that it gets",
       list_form(degradation_rule_form(presets), kMaxDegradationRules), false, "levels"});
  fields.push_back({"schedules", "Presets and expected rates by time of day; later ones win",
                    list_form(schedule_form(presets), kMaxSchedules)});
  return object_form(std::move(fields), /*ignored_prefix=*/"x-");
}

Policy policy_in(Json::Value canonical) {
  Policy policy;
  policy.entries = entries_in(canonical);
  for (const std::string& name : canonical["presets"].getMemberNames()) {
    policy.presets[name] = entries_in(canonical["presets"][name]);
  }
  for (const Json::Value& rule : canonical["degradation"]) {
    DegradationRule read = degradation_rule_in(rule);
    const auto place =
        std::ranges::upper_bound(policy.degradation, read.level, {}, &DegradationRule::level);
    policy.degradation.insert(place, std::move(read));
  }
  for (const Json::Value& schedule : canonical["schedules"]) {
    policy.schedules.push_back(schedule_in(schedule));
  }
  for (const std::string& key : canonical.getMemberNames()) {
    if (canonical[key].empty()) canonical.removeMember(key);
  }
  const std::string text = to_line(canonical);
  policy.hash =
      fmt::format("{:08x}", ::crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
  return policy;
}

}  // namespace

AutotuneChoice Policy::autotune_of(const PoolSnapshot& pool, WallTime now) const {
  const auto last = std::find_if(entries.rbegin(), entries.rend(), [&](const PolicyEntry& entry) {
    return entry.autotune && !entry.ended(now) && entry.matches(pool);
  });
  if (last == entries.rend()) return {};
  AutotuneChoice choice = *last->autotune;
  choice.until = last->until;
  return choice;
}

Result<Policy> parse_policy(std::string_view bytes) {
  if (bytes.size() > kMaxPolicyBytes) {
    return invalid(fmt::format("it is larger than {} bytes", kMaxPolicyBytes));
  }
  try {
    const YamlPointer root = parse_yaml(bytes);
    // This is how a file looks between its truncation and its first write.
    if (root->kind == YamlNode::Kind::null) {
      return invalid("it is empty; a policy that sets nothing is written \"pools: []\"");
    }
    return policy_in(policy_form(preset_names_in(*root)).read(*root, "the policy"));
  } catch (const LineFault& fault) {
    return invalid(fault.what());
  }
}

Json::Value policy_schema() {
  Json::Value schema = policy_form({}).schema;
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "poolwatch policy";
  return schema;
}

}  // namespace poolwatch::agent
