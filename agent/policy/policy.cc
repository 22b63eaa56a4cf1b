// The keys of a policy file. A new one is a Field here, which brings its errors, its schema and its
// part in the hash; and a member of Policy, filled from the canonical value.

#include "agent/policy/policy.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "agent/json.h"
#include "agent/policy/shares.h"
#include "agent/policy/value_forms.h"

namespace poolwatch::agent {
namespace {

using contract::SettingId;

constexpr std::int64_t kMostFleetThreads = 1'000'000'000;

std::map<std::string, std::int64_t> regional_threads_in(const Json::Value& entry) {
  if (!entry.isMember("shares")) return {};
  auto parts = divide_by_shares(entry["total_threads"].asInt64(), entry["shares"]);
  for (auto& [region, threads] : parts) {
    threads = std::max<std::int64_t>(1, threads / entry["replicas"].get(region, 1).asInt64());
  }
  return parts;
}

std::string find_regional_fault(const Json::Value& entry) {
  const bool has_total = entry.isMember("total_threads");
  if (has_total != entry.isMember("shares")) return "total_threads and shares need each other";
  if (has_total && entry.isMember("max_threads")) {
    return "total_threads decides max_threads; give only one of them";
  }
  if (entry.isMember("replicas") &&
      entry["replicas"].getMemberNames() != entry["shares"].getMemberNames()) {
    return "replicas and shares must name the same regions";
  }
  for (const auto& [region, threads] : regional_threads_in(entry)) {
    if (threads <= contract::kMostThreads) continue;
    return fmt::format("a process in {:.100} would get {} threads, above the limit of {}", region,
                       threads, contract::kMostThreads);
  }
  return "";
}

Form policy_entry_form() {
  std::vector<Field> fields = {
      {"pool", "The pools' name, or a glob", glob_form(), /*required=*/true, "name"},
      {"application", "The applications' name, or a glob; by default all", glob_form(), false,
       "app"},
      {"until", "When the entry ends", time_form(), false, "ttl"},
      {"total_threads", "Threads in all regions together; a region's part is its max_threads",
       count_form(1, kMostFleetThreads), false, "total"},
      {"shares", "Each region's share of total_threads", shares_form(), false, "regions"},
      {"replicas", "How many processes divide each region's part; by default 1",
       map_form(count_form(1, kMostFleetThreads))}};
  Json::Value sets_something;
  const auto suffices = [&sets_something](const std::string& name) {
    sets_something["anyOf"].append(Json::objectValue)["required"].append(name);
  };
  for (Field& field : setting_fields()) {
    suffices(field.name);
    fields.push_back(std::move(field));
  }
  suffices("total_threads");

  const Form regional = with_rule(object_form(std::move(fields)), schema_of(R"({
      "dependencies": {"total_threads": ["shares"], "shares": ["total_threads"],
                       "replicas": ["shares"]},
      "not": {"required": ["total_threads", "max_threads"]}})"),
                                  find_regional_fault);
  return with_rule(regional, sets_something, [](const Json::Value& entry) -> std::string {
    const contract::SettingValues settings = settings_in(entry);
    if (settings == contract::SettingValues{} && !entry.isMember("total_threads")) {
      return "the entry sets nothing; give it a setting such as max_threads";
    }
    return contract::find_fault(settings).value_or("");
  });
}

Form policy_form() {
  return object_form({{"pools", "Settings by application and pool; later entries win",
                       list_form(policy_entry_form(), kMaxPolicyEntries)}},
                     /*ignored_prefix=*/"x-");
}

Policy policy_in(Json::Value canonical) {
  Policy policy;
  for (const Json::Value& entry : canonical["pools"]) {
    policy.entries.push_back(
        {Glob(entry.get("application", "*").asString()), Glob(entry["pool"].asString()),
         settings_in(entry),
         entry.isMember("until") ? std::optional(time_in(entry["until"])) : std::nullopt,
         regional_threads_in(entry)});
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

std::optional<contract::SettingValues> PolicyEntry::settings_for(const std::string& region) const {
  if (regional_threads.empty()) return settings;
  const auto part = regional_threads.find(region);
  if (part == regional_threads.end()) return std::nullopt;
  contract::SettingValues values = settings;
  values[SettingId::max_threads] = part->second;
  if (auto& core = values[SettingId::core_threads]) core = std::min(*core, part->second);
  return values;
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
    return policy_in(policy_form().read(*root, "the policy"));
  } catch (const LineFault& fault) {
    return invalid(fault.what());
  }
}

Json::Value policy_schema() {
  Json::Value schema = policy_form().schema;
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "poolwatch policy";
  return schema;
}

}  // namespace poolwatch::agent
