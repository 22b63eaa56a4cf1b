// `poolwatch resize`, and `poolwatch reset`, which undoes it; and `poolwatch breaker`, which is
// both for a breaker.

#include <fmt/core.h>

#include "agent/cli/api_client.h"
#include "agent/cli/confirmations.h"
#include "agent/control/settings_json.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

Parameter name_parameter(Subject subject) {
  return {"NAME", "NAME", fmt::format("The {}", noun(subject)), "", /*required=*/true};
}

std::string path_of(Subject subject) { return fmt::format("/api/v1/{}/NAME", plural(subject)); }

std::string flag_of(const contract::SettingSpec& spec) { return "--" + std::string(spec.flag); }

Parameter setting_parameter(const contract::SettingSpec& spec) {
  const std::string help(spec.help);
  if (spec.kind == contract::SettingKind::count) return {flag_of(spec), "N", help};
  if (spec.kind == contract::SettingKind::duration) return {flag_of(spec), "DURATION", help};
  const char* form = spec.kind == contract::SettingKind::rate ? "RATE" : "DURATION";
  return {flag_of(spec), spec.choices.empty() ? form : "CHOICE",
          help + ": " + contract::describe_form(spec)};
}

std::string resize_outcome(const Json::Value& answer, Subject subject) {
  if (answer["dry_run"].asBool()) return "Dry run: nothing was changed.";
  const char* reset =
      subject == Subject::pool ? "`poolwatch reset`" : "`poolwatch breaker NAME --reset`";
  return fmt::format("In force until {}.", answer.get("expires_at", reset).asString());
}

/// The flags that describe a change.
std::vector<Parameter> change_parameters(Subject subject) {
  std::vector<Parameter> parameters;
  for (const contract::SettingSpec& spec : contract::settings_of(subject)) {
    parameters.push_back(setting_parameter(spec));
  }
  parameters.insert(parameters.end(),
                    {{"--for", "DURATION", "Go back to the earlier values after this long"},
                     {"--reason", "TEXT", "Why, for the change log"},
                     {"--dry-run", "", "Ask what would happen, and change nothing"}});
  return parameters;
}

Result<> run_resize(const Invocation& invocation, Subject subject) {
  Json::Value body;
  for (const contract::SettingSpec& spec : contract::settings_of(subject)) {
    const std::string flag = flag_of(spec);
    if (invocation.has(flag)) body[std::string(spec.name)] = invocation.get(flag);
  }
  if (body.empty()) {
    return invalid(fmt::format("give a setting to change, such as {}; see --help",
                               subject == Subject::pool ? "--max 16" : "--force open, or --reset"));
  }
  if (invocation.has("--for")) body["ttl"] = invocation.get("--for");
  if (invocation.has("--reason")) body["reason"] = invocation.get("--reason");
  body["dry_run"] = invocation.has("--dry-run");
  return call_api(invocation, "PATCH", path_of(subject), body, [&](const Json::Value& answer) {
    show_confirmations(invocation, subject, answer, resize_outcome(answer, subject));
  });
}

Result<> run_reset(const Invocation& invocation, Subject subject) {
  const auto show = [&](const Json::Value& answer) {
    const Json::UInt removed = answer["removed"].asUInt();
    if (removed == 0) {
      show_confirmations(invocation, subject, {},
                         fmt::format("The {} has no override.", noun(subject)));
    } else {
      show_confirmations(invocation, subject, answer,
                         fmt::format("Removed {} override{}.", removed, removed == 1 ? "" : "s"));
    }
  };
  return call_api(invocation, "DELETE", path_of(subject) + "/override", {}, show);
}

Result<> run_breaker(const Invocation& invocation) {
  if (!invocation.has("--reset")) return run_resize(invocation, Subject::breaker);
  // To ignore --dry-run would turn it into a real reset.
  for (const Parameter& parameter : change_parameters(Subject::breaker)) {
    if (invocation.has(parameter.name)) return invalid("--reset cannot go with " + parameter.name);
  }
  return run_reset(invocation, Subject::breaker);
}

}  // namespace

Command resize_command() {
  std::vector<Parameter> parameters = change_parameters(Subject::pool);
  parameters.insert(parameters.end(), {name_parameter(Subject::pool), tsv_parameter()});
  return {"resize", "Change a pool's settings while it runs",
          "Durations are written 250ms, 30s, 1h30m. Example:\n"
          "  poolwatch resize settle --core 8 --max 16 --for 30m --reason \"lunch peak\"",
          with_api_parameters(std::move(parameters)),
          [](const Invocation& invocation) { return run_resize(invocation, Subject::pool); }};
}

Command reset_command() {
  return {"reset", "Remove a pool's overrides",
          "The pool goes back to the values that it would have had without them.",
          with_api_parameters({name_parameter(Subject::pool), tsv_parameter()}),
          [](const Invocation& invocation) { return run_reset(invocation, Subject::pool); }};
}

Command breaker_command() {
  std::vector<Parameter> parameters = change_parameters(Subject::breaker);
  parameters.insert(parameters.end(), {{"--reset", "", "Remove the breaker's overrides"},
                                       name_parameter(Subject::breaker),
                                       tsv_parameter()});
  return {"breaker", "Change a circuit breaker's settings, or force it open or closed",
          "Durations are written 250ms, 30s, 1h30m. Example:\n"
          "  poolwatch breaker payments --force open --for 10m --reason \"provider is down\"",
          with_api_parameters(std::move(parameters)), run_breaker};
}

}  // namespace poolwatch::agent
