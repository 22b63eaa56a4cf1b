// A policy file: its YAML, its forms, and what an agent then makes of it.
#include "agent/policy/policy.h"

#include <fmt/format.h>
#include <json/writer.h>

#include "agent/policy/describe.h"
#include "tests/fuzz/agent_rig.h"
#include "tests/fuzz/answers.h"
#include "tests/fuzz/fuzz.h"

namespace poolwatch::fuzz {
namespace {

void check_entries(const std::vector<agent::PolicyEntry>& entries) {
  for (const agent::PolicyEntry& entry : entries) {
    const std::string words = describe_target(entry) + describe_entry(entry, "");
    require(is_utf8(words), "an entry is described in UTF-8", words);
    require(!contract::find_fault(entry.settings), "an entry's settings are valid", words);
    for (const auto& [region, threads] : entry.regional_threads) {
      require(!contract::find_fault(*entry.settings_for(region)), "a region's share is valid",
              words);
    }
  }
}

void check_schedule(const agent::Schedule& schedule) {
  using namespace std::chrono;
  const std::string words = describe_times(schedule) + describe_effects(schedule);
  // Around changes of the clocks in the zones that main.cc knows. Apia skipped 2011-12-30.
  for (const sys_days day : {2011y / 12 / 30, 2030y / 3 / 10, 2030y / 4 / 7, 2030y / 11 / 3}) {
    const agent::WallTime now = day + 6h;
    const agent::TimeSpan span = schedule.span_at(now);
    require(span.from < span.until && now < span.until, "a span is not over", words);
    const agent::WallTime within = std::max(span.from, now);
    require(schedule.span_at(within).from <= within, "a span holds once it has begun", words);
    require(span.from <= now || schedule.span_at(span.from - 1ms).from == span.from,
            "nothing comes before the next span", words);
  }
}

/// A second way to write what was read: JSON is YAML, and has no aliases or merges.
std::string as_flow(const agent::YamlNode& node) {
  using Kind = agent::YamlNode::Kind;
  std::vector<std::string> parts;
  parts.reserve(node.items.size() + node.members.size());
  for (const agent::YamlPointer& item : node.items) parts.push_back(as_flow(*item));
  for (const auto& [key, value] : node.members) {
    parts.push_back("? " + as_flow(*key) + " : " + as_flow(*value));
  }
  if (node.kind == Kind::null) return "null";
  if (node.kind == Kind::list) return fmt::format("[{}]", fmt::join(parts, ", "));
  if (node.kind == Kind::map) return fmt::format("{{{}}}", fmt::join(parts, ", "));
  Json::StreamWriterBuilder ascii;
  return Json::writeString(ascii, node.text);
}

}  // namespace

void fuzz_policy(std::string_view input) {
  const agent::Result<agent::Policy> policy = agent::parse_policy(input);
  if (!policy) {
    const std::string& why = policy.error().message;
    return require(why.starts_with("line ") || why.starts_with("it is "), "a fault has a line",
                   why);
  }
  check_entries(policy->entries);
  for (const auto& [name, entries] : policy->presets) check_entries(entries);
  for (const agent::Schedule& schedule : policy->schedules) {
    check_schedule(schedule);
    for (const std::string& name : schedule.presets) {
      require(policy->presets.contains(name), "a schedule's preset exists", name);
    }
  }
  for (const agent::DegradationRule& rule : policy->degradation) describe_trigger(rule);

  // YAML has no surrogate pairs, and aliases may make the text too large.
  const std::string flow = as_flow(*agent::parse_yaml(input));
  if (!flow.contains("\\ud") && flow.size() <= agent::kMaxPolicyBytes) {
    const auto again = agent::parse_policy(flow);
    require(again && again->hash == policy->hash, "layout does not change the meaning",
            again ? flow : again.error().message + "\n" + flow);
  }

  AgentRig rig(input);
  rig.start();
  rig.join_shop();
  rig.tick();
  for (const char* route : {"pools", "presets", "degradation", "schedules"}) rig.call("GET", route);
}

}  // namespace poolwatch::fuzz
