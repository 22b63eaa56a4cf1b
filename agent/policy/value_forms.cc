#include "agent/policy/value_forms.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "agent/http/url.h"
#include "agent/safe_text.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

using contract::SettingKind;
using contract::SettingSpec;

/// Room for a name of contract::kMaxNameBytes, all of them written \xNN.
constexpr std::size_t kMaxGlobLength = 512;

std::optional<std::int64_t> parse_policy_count(std::string text) {
  // As YAML and JSON may write a whole number. "1.000" and "010" mean other things to other people.
  std::erase(text, '_');
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  if (text.size() > 1 && text.starts_with('0')) return std::nullopt;
  return contract::parse_setting(contract::spec_of(contract::SettingId::max_threads), text);
}

Json::Value duration_schema(const SettingSpec& spec) {
  std::string units;
  for (const char* unit : {"d", "h", "m", "s", "ms", "(us|µs)", "ns"}) {
    units += fmt::format("([0-9]+(\\.[0-9]*)?{})?", unit);
  }
  Json::Value schema;
  schema["type"] = "string";
  schema["minLength"] = 1;
  schema["pattern"] =
      fmt::format("^(0|{}{})$", spec.kind == SettingKind::optional_duration ? "none|" : "", units);
  if (spec.min > 0) {
    schema["not"]["pattern"] = "^[^1-9]*$";
    return schema;
  }
  // A bare 0 is a number to YAML.
  Json::Value types;
  types.append("string");
  types.append("integer");
  schema["type"] = types;
  schema["minimum"] = schema["maximum"] = 0;
  return schema;
}

Json::Value rate_schema() {
  return schema_of(R"({"type": ["number", "string"], "minimum": 0.001, "maximum": 1000000000,
                       "pattern": "^(none|([1-9][0-9]{0,9}([.][0-9]*)?|0[.]0{0,2}[1-9][0-9]*)(/s)?)$"})");
}

/// Of "80%" or "80 %".
std::optional<double> parse_percent(std::string_view text) {
  double percent = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), percent, std::chars_format::fixed);
  const std::string_view sign(end, text.end());
  const bool has_sign = sign == "%" || sign == " %" || sign == "\u00a0%" || sign == "\u202f%";
  const bool sound = error == std::errc{} && has_sign && percent > 0 && percent <= 100;
  return sound ? std::optional(percent) : std::nullopt;
}

/// The name says that it is a percentage, so the sign may be there or not.
Form percent_setting_form(const SettingSpec& spec) {
  Form form = count_form(spec.min, spec.max);
  form.schema.removeMember("maxLength");
  form.schema["pattern"] = "^(100|[1-9][0-9]?)( ?%)?$";
  form.read = [read = std::move(form.read)](YamlNode node, const std::string& name) {
    if (const auto percent = parse_percent(node.text)) node.text = fmt::format("{}", *percent);
    return read(node, name);
  };
  return form;
}

Form setting_form(const SettingSpec& spec) {
  if (spec.name.ends_with("_percent")) return percent_setting_form(spec);
  if (spec.kind == SettingKind::count) return count_form(spec.min, spec.max);
  Json::Value schema = spec.kind == SettingKind::choice ? Json::Value() : duration_schema(spec);
  if (spec.kind == SettingKind::rate) schema = rate_schema();
  for (const std::string_view choice : spec.choices) schema["enum"].append(std::string(choice));
  const Form form =
      scalar_form(schema, contract::describe_form(spec), [&spec](const std::string& text) {
        const std::optional<std::int64_t> value = contract::parse_setting(spec, text);
        return value ? Json::Value(contract::format_setting(spec, *value)) : Json::Value();
      });
  return with_rule(form, {}, [&spec](const Json::Value& value) {
    contract::SettingValues alone;
    alone[spec.id] = contract::parse_setting(spec, value.asString());
    return contract::find_fault(alone).value_or("");
  });
}

}  // namespace

Form count_form(std::int64_t min, std::int64_t max) {
  Json::Value schema =
      schema_of(R"({"type": ["integer", "string"], "pattern": "^(0|[1-9][0-9_]*)$"})");
  schema["minimum"] = min;
  schema["maximum"] = max;
  schema["maxLength"] = std::to_string(max).size();
  if (min > 0) schema["pattern"] = "^[1-9][0-9_]*$";
  return scalar_form(schema, fmt::format("a whole number from {} to {}", min, max),
                     [min, max](const std::string& text) {
                       const std::optional<std::int64_t> value = parse_policy_count(text);
                       return value && *value >= min && *value <= max ? Json::Value(*value)
                                                                      : Json::Value();
                     });
}

std::optional<std::int64_t> count_in(const Json::Value& canonical) {
  return canonical.isNull() ? std::nullopt : std::optional(canonical.asInt64());
}

std::vector<std::string> texts_in(const Json::Value& canonical) {
  std::vector<std::string> texts;
  texts.reserve(canonical.size());
  for (const Json::Value& item : canonical) texts.push_back(item.asString());
  return texts;
}

Form glob_form() {
  Json::Value schema = schema_of(R"({"type": "string", "minLength": 1})");
  schema["maxLength"] = kMaxGlobLength;
  return scalar_form(
      schema, fmt::format("a name or a glob such as \"settle*\", of 1 to {} bytes", kMaxGlobLength),
      [](const std::string& text) {
        return text.empty() || text.size() > kMaxGlobLength ? Json::Value() : printable(text);
      });
}

std::optional<WallTime> parse_policy_time(const std::string& text) {
  // Four digits of year, so that milliseconds cannot overflow.
  if (text.find_first_not_of("0123456789") != 4) return std::nullopt;
  for (const char* format : {"%Y-%m-%dT%H:%M:%E*S %Ez", "%Y-%m-%d %H:%M:%E*S %Ez",
                             "%Y-%m-%dT%H:%M %Ez", "%Y-%m-%d %H:%M %Ez"}) {
    std::chrono::sys_seconds time;
    if (cctz::parse(format, text, cctz::utc_time_zone(), &time)) return time;
  }
  return std::nullopt;
}

Form time_form() {
  Json::Value schema;
  schema["type"] = "string";
  schema["pattern"] =
      "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])[T ]([01][0-9]|2[0-3]):[0-5][0-9]"
      "(:[0-5][0-9](\\.[0-9]+)?)? ?(Z|[+-]([01][0-9]|2[0-3])(:?[0-5][0-9])?)$";
  return scalar_form(schema, "a date and time with its zone, such as 2030-11-12T02:00:00+08:00",
                     [](const std::string& text) {
                       const std::optional<WallTime> time = parse_policy_time(text);
                       return time ? Json::Value(time->time_since_epoch().count()) : Json::Value();
                     });
}

WallTime time_in(const Json::Value& canonical) {
  return WallTime(WallTime::duration(canonical.asInt64()));
}

Form name_form() {
  static constexpr std::string_view kMarks = "_.-";
  static constexpr auto kIsAllowed = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || kMarks.contains(static_cast<char>(byte));
  };
  return scalar_form(schema_of(R"({"type": "string", "maxLength": 63,
                    "pattern": "^([A-Za-z0-9]|[^\\x00-\\x7f])([A-Za-z0-9_.-]|[^\\x00-\\x7f])*$"})"),
                     "a name of letters, digits and _ . -, in up to 63 bytes, such as lunch-peak",
                     [](const std::string& text) {
                       const bool sound =
                           !text.empty() && text.size() <= 63 && text.find_first_of(kMarks) != 0 &&
                           std::ranges::all_of(text, kIsAllowed) && printable(text) == text;
                       return sound ? Json::Value(text) : Json::Value();
                     });
}

Form switch_form(std::string expected) {
  return scalar_form(
      schema_of(R"({"enum": [true, false, "true", "false", "on", "off", "yes", "no"]})"),
      std::move(expected), [](const std::string& text) {
        const std::string word = lower_case(text);
        if (word == "true" || word == "on" || word == "yes") return Json::Value(true);
        if (word == "false" || word == "off" || word == "no") return Json::Value(false);
        return Json::Value();
      });
}

Form percent_form() {
  return scalar_form(schema_of(R"({"type": "string", "not": {"pattern": "^[^1-9]*$"},
                                   "pattern": "^(100([.]0+)?|[0-9]{1,2}([.][0-9]+)?) ?%$"})"),
                     "a percentage with its sign, above 0% and at most 100%, such as 80%",
                     [](const std::string& text) {
                       const std::optional<double> percent = parse_percent(text);
                       return percent ? Json::Value(*percent) : Json::Value();
                     });
}

Form duration_form(Duration longest) {
  return scalar_form(
      duration_schema(contract::spec_of(contract::SettingId::keep_alive)),
      "a duration such as 30s or 5m, of at most " + contract::format_duration(longest),
      [longest](const std::string& text) {
        const std::optional<Duration> duration = contract::parse_duration(text);
        return duration && *duration <= longest ? Json::Value(duration->count()) : Json::Value();
      });
}

Duration duration_in(const Json::Value& canonical, Duration otherwise) {
  return canonical.isNull() ? otherwise : Duration(canonical.asInt64());
}

std::optional<double> parse_task_rate(std::string_view text) {
  const std::int64_t rate =
      contract::parse_setting(contract::spec_of(contract::SettingId::rate_limit), text).value_or(0);
  if (rate == 0 || rate > contract::kHighestRate) return std::nullopt;
  return static_cast<double>(rate) / contract::kRateScale;
}

Form rate_form() {
  Json::Value schema = rate_schema();
  schema["not"]["const"] = "none";
  return scalar_form(schema, "a number of tasks a second, such as 12000/s or 0.5/s",
                     [](const std::string& text) {
                       const std::optional<double> rate = parse_task_rate(text);
                       return rate ? Json::Value(*rate) : Json::Value();
                     });
}

std::vector<Field> setting_fields(contract::Subject subject) {
  std::vector<Field> fields;
  fields.reserve(contract::kSettings.size());
  for (const SettingSpec& spec : contract::settings_of(subject)) {
    fields.push_back({std::string(spec.name), std::string(spec.help), setting_form(spec),
                      /*required=*/false, std::string(spec.flag)});
  }
  return fields;
}

contract::SettingValues settings_in(const Json::Value& canonical) {
  contract::SettingValues values;
  for (const SettingSpec& spec : contract::kSettings) {
    const Json::Value& value = canonical[std::string(spec.name)];
    if (!value.isNull()) values[spec.id] = contract::parse_setting(spec, value.asString());
  }
  return values;
}

}  // namespace poolwatch::agent
