#include "agent/control/settings_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace poolwatch::agent {
namespace {

void add_setting(const contract::SettingSpec& spec, std::int64_t value, Json::Value& object) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal, which needs no copy
  Json::Value& member = object[Json::StaticString(spec.name.data())];
  member = spec.kind == contract::SettingKind::count ? Json::Value(value)
                                                     : contract::format_setting(spec, value);
}

std::optional<std::int64_t> setting_from_json(const contract::SettingSpec& spec,
                                              const Json::Value& value) {
  if (value.isString()) return contract::parse_setting(spec, value.asString());
  if (value.isInt64()) return contract::parse_setting(spec, std::to_string(value.asInt64()));
  if (value.isDouble()) return contract::parse_setting(spec, fmt::to_string(value.asDouble()));
  return std::nullopt;
}

std::string setting_names(Subject subject) {
  std::string names;
  for (const contract::SettingSpec& spec : contract::settings_of(subject)) {
    names.append(names.empty() ? "" : ", ").append(spec.name);
  }
  return names;
}

}  // namespace

contract::SettingValues values_of(const WireSettings& settings) {
  contract::SettingValues values;
  for (const wire::Setting& setting : settings) {
    if (const auto* spec = contract::find_setting(setting.name()))
      values[spec->id] = setting.value();
  }
  return values;
}

Json::Value settings_json(const contract::SettingValues& values) {
  Json::Value object(Json::objectValue);
  for (const contract::SettingSpec& spec : contract::kSettings) {
    if (const auto value = values[spec.id]) add_setting(spec, *value, object);
  }
  return object;
}

Json::Value settings_json(const WireSettings& settings) {
  Json::Value object(Json::objectValue);
  for (const wire::Setting& setting : settings) {
    if (const auto* spec = contract::find_setting(setting.name())) {
      add_setting(*spec, setting.value(), object);
    } else {
      // It comes from a newer client.
      object[setting.name()] = setting.value();
    }
  }
  return object;
}

Result<contract::SettingValues> parse_settings(const Json::Value& object, Subject subject) {
  if (!object.isObject()) return invalid("settings must be an object");
  contract::SettingValues values;
  for (const std::string& name : object.getMemberNames()) {
    const contract::SettingSpec* spec = contract::find_setting(name);
    if (spec == nullptr) {
      return invalid(fmt::format("unknown field \"{}\"; the settings are {}", name.substr(0, 100),
                                 setting_names(subject)));
    }
    if (!std::ranges::contains(contract::settings_of(subject), spec->id,
                               &contract::SettingSpec::id)) {
      return invalid(fmt::format("{} is a setting of a {}; those of a {} are {}", name,
                                 noun(subject == Subject::pool ? Subject::breaker : Subject::pool),
                                 noun(subject), setting_names(subject)));
    }
    values[spec->id] = setting_from_json(*spec, object[name]);
    if (!values[spec->id]) {
      return invalid(fmt::format("{} must be {}", name, contract::describe_form(*spec)));
    }
  }
  if (const auto fault = contract::find_fault(values)) return invalid(*fault);
  return values;
}

Json::Value settings_difference(const Json::Value& before, const Json::Value& after) {
  Json::Value difference(Json::objectValue);
  for (const Json::Value* side : {&before, &after}) {
    for (const std::string& name : side->getMemberNames()) {
      if (before[name] == after[name]) continue;
      difference[name]["before"] = before[name];
      difference[name]["after"] = after[name];
    }
  }
  return difference;
}

std::string describe_difference(const Json::Value& difference) {
  const auto show = [](const Json::Value& value) {
    return value.isNull() ? "unknown" : value.asString();
  };
  std::string text;
  for (const std::string& name : difference.getMemberNames()) {
    text += fmt::format("{}{} {} -> {}", text.empty() ? "" : ", ", name,
                        show(difference[name]["before"]), show(difference[name]["after"]));
  }
  return text.empty() ? "no value changes" : text;
}

}  // namespace poolwatch::agent
