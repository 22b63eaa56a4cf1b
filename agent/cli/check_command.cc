#include <fmt/format.h>

#include <iostream>

#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/json.h"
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

std::string describe_entry(const PolicyEntry& entry, const std::string& region) {
  const std::optional<contract::SettingValues> settings =
      region.empty() ? entry.settings : entry.settings_for(region);
  if (!settings) return fmt::format("left out: it has no share for region \"{}\"", region);
  std::vector<std::string> parts;
  for (const contract::SettingSpec& spec : contract::kSettings) {
    if (const std::optional<std::int64_t> value = (*settings)[spec.id]) {
      parts.push_back(fmt::format("{} {}", spec.name, contract::format_setting(spec, *value)));
    }
  }
  for (const auto& [name, threads] : entry.regional_threads) {
    if (region.empty()) parts.push_back(fmt::format("max_threads {} in {}", threads, name));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::optional<Failure> run_check(const Invocation& invocation) {
  if (invocation.has("--schema")) {
    invocation.out << to_text(policy_schema());
    return std::nullopt;
  }
  if (!invocation.has("FILE")) return invalid("give the policy file to check; see --help");
  const std::string path = invocation.get("FILE");
  const Result<std::string> bytes = read_policy_bytes(path);
  const Result<Policy> policy = bytes ? parse_policy(*bytes) : bytes.failure();
  if (!policy) {
    return invalid((path == "-" ? "standard input" : path) + ": " + policy.failure().message);
  }

  invocation.out << "The policy is valid. Its hash is " << policy->hash << ".\n";
  std::vector<TableRow> rows = {{"APPLICATION", "POOL", "UNTIL", "SETS"}};
  for (const PolicyEntry& entry : policy->entries) {
    std::string until = entry.until ? format_time(*entry.until) : "-";
    if (entry.ended(Clock().wall_now())) until += " (ended)";
    rows.push_back({entry.application.text(), entry.pool.text(), until,
                    describe_entry(entry, invocation.get("--region"))});
  }
  if (!policy->entries.empty()) print_table(std::move(rows), invocation.out << '\n');
  return std::nullopt;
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
