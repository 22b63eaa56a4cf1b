// `poolwatch resize`, and `poolwatch reset`, which undoes it.

#include <fmt/core.h>

#include "agent/cli/api_client.h"
#include "agent/control/settings_json.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

Parameter pool_parameter() { return {"NAME", "NAME", "The pool", "", /*required=*/true}; }

std::string flag_of(const contract::SettingSpec& spec) { return "--" + std::string(spec.flag); }

Parameter setting_parameter(const contract::SettingSpec& spec) {
  const std::string help(spec.help);
  if (spec.kind == contract::SettingKind::count) return {flag_of(spec), "N", help};
  if (spec.kind == contract::SettingKind::duration) return {flag_of(spec), "DURATION", help};
  return {flag_of(spec), spec.choices.empty() ? "DURATION" : "CHOICE",
          help + ": " + contract::describe_form(spec)};
}

void show_confirmations(const Json::Value& answer, std::ostream& out) {
  for (const Json::Value& pool : answer["pools"]) {
    out << printable(
               fmt::format("{} ({} process {}): {}", pool["pool"].asString(),
                           pool["application"].asString(), pool["process_index"].asString(),
                           describe_difference(settings_difference(pool["before"], pool["after"]))))
        << '\n';
  }
}

std::optional<Failure> run_resize(const Invocation& invocation) {
  Json::Value body;
  for (const contract::SettingSpec& spec : contract::kSettings) {
    const std::string flag = flag_of(spec);
    if (invocation.has(flag)) body[std::string(spec.name)] = invocation.get(flag);
  }
  if (body.empty()) return invalid("give a setting to change, such as --max 16; see --help");
  if (invocation.has("--for")) body["ttl"] = invocation.get("--for");
  if (invocation.has("--reason")) body["reason"] = invocation.get("--reason");
  body["dry_run"] = invocation.has("--dry-run");
  return call_api(invocation, "PATCH", "/api/v1/pools/NAME", body, [&](const Json::Value& answer) {
    show_confirmations(answer, invocation.out);
    if (answer["dry_run"].asBool()) {
      invocation.out << "Dry run: nothing was changed.\n";
    } else if (answer.isMember("expires_at")) {
      invocation.out << "In force until " << printable(answer["expires_at"].asString()) << ".\n";
    } else {
      invocation.out << "In force until `poolwatch reset`.\n";
    }
  });
}

std::optional<Failure> run_reset(const Invocation& invocation) {
  const auto show = [&](const Json::Value& answer) {
    const Json::UInt removed = answer["removed"].asUInt();
    if (removed == 0) {
      invocation.out << "The pool has no override.\n";
      return;
    }
    show_confirmations(answer, invocation.out);
    invocation.out << "Removed " << removed << (removed == 1 ? " override.\n" : " overrides.\n");
  };
  return call_api(invocation, "DELETE", "/api/v1/pools/NAME/override", {}, show);
}

}  // namespace

Command resize_command() {
  std::vector<Parameter> parameters = {pool_parameter()};
  for (const contract::SettingSpec& spec : contract::kSettings) {
    parameters.push_back(setting_parameter(spec));
  }
  parameters.insert(parameters.end(),
                    {{"--for", "DURATION", "Go back to the earlier values after this long"},
                     {"--reason", "TEXT", "Why, for the change log"},
                     {"--dry-run", "", "Ask the pool what would happen, and change nothing"}});
  return {"resize", "Change a pool's settings while it runs",
          "Durations are written 250ms, 30s, 1h30m. Example:\n"
          "  poolwatch resize settle --core 8 --max 16 --for 30m --reason \"lunch peak\"",
          with_api_parameters(std::move(parameters)), run_resize};
}

Command reset_command() {
  return {"reset", "Remove a pool's overrides",
          "The pool goes back to the values that it would have had without them.",
          with_api_parameters({pool_parameter()}), run_reset};
}

}  // namespace poolwatch::agent
