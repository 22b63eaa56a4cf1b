#include <fmt/format.h>

#include <iostream>

#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/json.h"
#include "agent/policy/describe.h"
#include "agent/policy/policy.h"
#include "agent/safe_text.h"
#include "agent/state/state_directory.h"

namespace poolwatch::agent {
namespace {

Result<std::string> read_policy_bytes(const std::string& path) {
  if (path != "-") return read_file(path, kMaxPolicyBytes);
  std::string bytes(kMaxPolicyBytes + 1, '\0');
  bytes.resize(std::cin.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

void print_section(std::vector<TableRow> rows, std::ostream& out) {
  if (rows.size() > 1) print_table(std::move(rows), out << '\n');
}

void print_entries(const Policy& policy, const std::string& region, std::ostream& out) {
  std::vector<TableRow> pools = {{"APPLICATION", "POOL", "UNTIL", "SETS"}};
  std::vector<TableRow> breakers = {{"APPLICATION", "BREAKER", "UNTIL", "SETS"}};
  for (const PolicyEntry& entry : policy.entries) {
    std::string until = entry.until ? format_time(*entry.until) : "-";
    if (entry.ended(Clock().wall_now())) until += " (ended)";
    (entry.subject == contract::Subject::pool ? pools : breakers)
        .push_back({entry.target.application.text(), entry.target.name.text(), until,
                    describe_entry(entry, region)});
  }
  print_section(std::move(pools), out);
  print_section(std::move(breakers), out);
}

void print_peak_keys(const Policy& policy, const std::string& region, std::ostream& out) {
  std::vector<TableRow> presets = {{"PRESET", "APPLICATION", "FOR", "SETS"}};
  for (const auto& [name, entries] : policy.presets) {
    if (entries.empty()) presets.push_back({name, "-", "-", "nothing"});
    for (const PolicyEntry& entry : entries) {
      presets.push_back({name, entry.target.application.text(), describe_target(entry),
                         describe_entry(entry, region)});
    }
  }
  print_section(std::move(presets), out);

  std::vector<TableRow> levels = {{"LEVEL", "APPLICATION", "PRESETS", "WHEN"}};
  for (const DegradationRule& rule : policy.degradation) {
    levels.push_back({std::to_string(rule.level), rule.target.application.text(),
                      rule.presets.empty() ? "-" : fmt::format("{}", fmt::join(rule.presets, ", ")),
                      describe_trigger(rule)});
  }
  print_section(std::move(levels), out);

  std::vector<TableRow> schedules = {{"SCHEDULE", "WHEN", "APPLIES"}};
  for (const Schedule& schedule : policy.schedules) {
    schedules.push_back({schedule.name, describe_times(schedule), describe_effects(schedule)});
  }
  print_section(std::move(schedules), out);
}

Result<> run_check(const Invocation& invocation) {
  if (invocation.has("--schema")) {
    invocation.out << to_text(policy_schema());
    return {};
  }
  if (!invocation.has("FILE")) return invalid("give the policy file to check; see --help");
  const std::string path = invocation.get("FILE");
  const Result<std::string> bytes = read_policy_bytes(path);
  const Result<Policy> policy = bytes.and_then(parse_policy);
  if (!policy) {
    return invalid((path == "-" ? "standard input" : path) + ": " + policy.error().message);
  }

  invocation.out << "The policy is valid. Its hash is " << policy->hash << ".\n";
  print_entries(*policy, invocation.get("--region"), invocation.out);
  print_peak_keys(*policy, invocation.get("--region"), invocation.out);
  return {};
}

}  // namespace

Command check_command() {
  return {"check",
          "Validate a policy file, and show what it sets",
          "It needs no agent, and so cannot know the pools' bounds. A bad file exits with 2.",
          {{"FILE", "FILE", "The policy, or - for standard input", "POOLWATCH_POLICY"},
           {"--region", "NAME", "Show what an agent in this region takes", "POOLWATCH_REGION"},
           {"--schema", "", "Print the JSON Schema of a policy instead"}},
          run_check};
}

}  // namespace poolwatch::agent
