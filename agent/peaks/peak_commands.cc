// `poolwatch presets`, `preset`, `degrade`, `schedules` and `forecast`.

#include <fmt/format.h>

#include "agent/cli/api_client.h"
#include "agent/cli/confirmations.h"
#include "agent/cli/table.h"
#include "agent/control/settings_json.h"
#include "agent/policy/value_forms.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

/// Each flag with the field of the body that it fills.
using FlagFields = std::vector<std::pair<Parameter, const char*>>;

std::string joined_cell(const std::vector<std::string>& parts) {
  return parts.empty() ? "-" : fmt::format("{}", fmt::join(parts, ", "));
}

/// Prints the tables that have rows below their header, or else `otherwise`.
void print_tables(std::vector<std::vector<TableRow>> tables, const char* otherwise,
                  std::ostream& out) {
  std::erase_if(tables, [](const std::vector<TableRow>& rows) { return rows.size() < 2; });
  if (tables.empty()) out << otherwise << '\n';
  for (std::size_t i = 0; i < tables.size(); ++i)
    print_table(std::move(tables[i]), out << (i > 0 ? "\n" : ""));
}

Json::Value body_from(const Invocation& invocation, const FlagFields& fields) {
  Json::Value body(Json::objectValue);
  for (const auto& [flag, field] : fields) {
    if (invocation.has(flag.name))
      body[field] = flag.value_name.empty() ? Json::Value(true) : invocation.get(flag.name);
  }
  return body;
}

/// Sends the flags with `method`, or with --reset a DELETE.
Result<> change_or_reset(const Invocation& invocation, const FlagFields& fields, const char* method,
                         const char* path, const std::function<void(const Json::Value&)>& show) {
  if (!invocation.has("--reset"))
    return call_api(invocation, method, path, body_from(invocation, fields), show);
  // To ignore --dry-run would turn it into a real reset.
  for (const auto& [flag, field] : fields) {
    if (invocation.has(flag.name)) return invalid("--reset cannot go with " + flag.name);
  }
  return call_api(invocation, "DELETE", path, {}, show);
}

std::vector<Parameter> parameters_of(std::vector<Parameter> others, const FlagFields& fields) {
  for (const auto& [flag, field] : fields) others.push_back(flag);
  return with_api_parameters(std::move(others));
}

std::pair<Parameter, const char*> reason_field() {
  return {{"--reason", "TEXT", "Why, for the change log"}, "reason"};
}
std::pair<Parameter, const char*> dry_run_field() {
  return {{"--dry-run", "", "Check it, and change nothing"}, "dry_run"};
}

/// How a change ended; nothing for an answer that only lists.
std::string ending_of(const Json::Value& answer) {
  if (answer.isMember("removed"))
    return answer["removed"].asUInt() == 0 ? "There was nothing to reset." : "It is reset.";
  if (answer["dry_run"].asBool()) return "Dry run: nothing was changed.";
  if (!answer.isMember("dry_run")) return "";
  return "In force until " + printable(answer.get("expires_at", "--reset").asString()) + ".";
}

void show_ending(const Json::Value& answer, std::ostream& out) {
  if (const std::string ending = ending_of(answer); !ending.empty()) out << ending << '\n';
}

void show_presets(const Json::Value& answer, std::ostream& out) {
  std::vector<TableRow> entries = {{"PRESET", "APPLICATION", "NAME", "SETS"}};
  std::vector<TableRow> active = {
      {"APPLIED", "APPLICATION", "PROCESS", "NAME", "LAYER", "UNTIL", "NOTES"}};
  for (const Json::Value& preset : answer["presets"]) {
    const std::string name = preset["name"].asString();
    if (preset["entries"].empty()) {
      entries.push_back(
          {name, "-", "-", preset["defined"].asBool() ? "nothing" : "no longer in the policy"});
    }
    for (const Json::Value& entry : preset["entries"]) {
      std::vector<std::string> sets;
      for (const std::string& key : entry["settings"].getMemberNames())
        sets.push_back(key + " " + entry["settings"][key].asString());
      entries.push_back(
          {name, entry["application"].asString(), member_cell(entry), joined_cell(sets)});
    }
    for (const Json::Value& one : preset["active"]) {
      active.push_back({name, one["application"].asString(), one["process_index"].asString(),
                        member_cell(one), one["layer"].asString(),
                        one.get("expires_at", "-").asString(),
                        one.isMember("refusal") ? "left out: " + one["refusal"].asString() : ""});
    }
  }
  print_tables({entries, active}, "The policy has no presets.", out);
}

std::string signal_cell(const Json::Value& signal) {
  const std::string name = signal["signal"].asString();
  if (!signal.isMember("percent")) return name + " stale";
  return fmt::format("{} {:.0f}%", name, signal["percent"].asDouble());
}

void show_levels(const Json::Value& answer, const Invocation& invocation) {
  std::vector<TableRow> rows = {{"APPLICATION", "PROCESS", "LEVEL", "PRESETS", "SIGNALS", "NOTES"}};
  for (const Json::Value& process : answer["processes"]) {
    std::vector<std::string> signals;
    std::vector<std::string> notes;
    if (!process["reason"].asString().empty()) notes.push_back(process["reason"].asString());
    if (process.isMember("manual_until")) {
      notes.push_back(fmt::format("until {}, over the rules' level {}",
                                  process["manual_until"].asString(),
                                  process["measured_level"].asString()));
    }
    if (invocation.has("--tsv") && answer["dry_run"].asBool()) notes.push_back(ending_of(answer));
    bool held_by_shedding = false;
    for (const Json::Value& signal : process["signals"]) {
      signals.push_back(signal_cell(signal));
      held_by_shedding =
          held_by_shedding || (signal["holds"].asBool() && signal["shedding"].asBool());
    }
    if (held_by_shedding) notes.emplace_back("its presets still turn work away");
    rows.push_back({process["application"].asString(), process["process_index"].asString(),
                    process["level"].asString(), joined_cell(texts_in(process["presets"])),
                    joined_cell(signals), joined_cell(notes)});
  }
  if (invocation.has("--tsv")) return print_tsv(rows, invocation.out);
  print_tables({rows}, "No process is connected.", invocation.out);
  show_ending(answer, invocation.out);
}

void show_schedules(const Json::Value& answer, std::ostream& out) {
  std::vector<TableRow> schedules = {{"SCHEDULE", "PHASE", "FROM", "UNTIL", "WHEN", "APPLIES"}};
  for (const Json::Value& one : answer["schedules"]) {
    TableRow& row = schedules.emplace_back();
    for (const char* member : {"name", "phase", "from", "until", "when", "applies"})
      row.push_back(one.get(member, "-").asString());
  }
  const auto rate_cell = [](const Json::Value& one) {
    return fmt::format("{}/s", one["rate"].asDouble());
  };
  std::vector<TableRow> forecasts = {
      {"FORECAST", "APPLICATION", "POOL", "PHASE", "FROM", "UNTIL", "REASON"}};
  for (const Json::Value& one : answer["forecasts"]) {
    TableRow& row = forecasts.emplace_back(TableRow{rate_cell(one)});
    for (const char* member : {"application", "pool", "phase", "from", "until", "reason"})
      row.push_back(one[member].asString());
  }
  std::vector<TableRow> sizes = {
      {"APPLICATION", "PROCESS", "POOL", "EXPECTS", "TASK TIME", "THREADS", "NOTES"}};
  for (const Json::Value& one : answer["sizes"]) {
    sizes.push_back({one["application"].asString(), one["process_index"].asString(),
                     one["pool"].asString(), rate_cell(one), seconds_cell(one["task_seconds"]),
                     count_cell(one["threads"]), one["summary"].asString()});
  }
  print_tables({schedules, forecasts, sizes},
               answer.isMember("schedules") ? "There is no schedule or forecast."
                                            : "The pool has no forecast.",
               out);
  show_ending(answer, out);
}

/// A command that prints what `show` makes of one route.
Result<> get_and_show(const Invocation& invocation, const char* path,
                      void (*show)(const Json::Value&, std::ostream&)) {
  return call_api(invocation, "GET", path, {},
                  [&](const Json::Value& answer) { show(answer, invocation.out); });
}

}  // namespace

Command presets_command() {
  return {"presets", "Show the policy's presets, and where each is applied", "",
          with_api_parameters({}), [](const Invocation& invocation) {
            return get_and_show(invocation, "/api/v1/presets", show_presets);
          }};
}

Command preset_command() {
  const FlagFields fields = {{{"--for", "DURATION", "Take it off again after this long"}, "ttl"},
                             reason_field(),
                             dry_run_field()};
  return {"preset", "Apply one of the policy's presets by hand",
          "Every pool and breaker that it matches takes it, or none does. Example:\n"
          "  poolwatch preset peak --for 30m --reason \"flash sale\"",
          parameters_of({{"NAME", "NAME", "The preset", "", /*required=*/true},
                         {"--reset", "", "Take it off"},
                         tsv_parameter()},
                        fields),
          [fields](const Invocation& invocation) {
            return change_or_reset(invocation, fields, "POST", "/api/v1/presets/NAME/apply",
                                   [&](const Json::Value& answer) {
                                     show_confirmations(invocation, std::nullopt, answer,
                                                        ending_of(answer));
                                   });
          }};
}

Command degrade_command() {
  const FlagFields fields = {
      {{"LEVEL", "LEVEL", "Hold processes at this level, from 0 to 9"}, "level"},
      {{"--for", "DURATION", "For this long (default: 1h)"}, "ttl"},
      reason_field(),
      dry_run_field()};
  return {
      "degrade", "Show each process's degradation level, or set one by hand",
      "A level set by hand stands in place of the rules' level, so 0 keeps them off. Example:\n"
      "  poolwatch degrade 2 --for 15m --reason \"database failover\"",
      parameters_of({{"--reset", "", "Hand the level back to the rules"}, tsv_parameter()}, fields),
      [fields](const Invocation& invocation) {
        const char* path = "/api/v1/degradation";
        const auto show = [&](const Json::Value& answer) { show_levels(answer, invocation); };
        if (!invocation.has("--reset") && body_from(invocation, fields).empty())
          return call_api(invocation, "GET", path, {}, show);
        return change_or_reset(invocation, fields, "PUT", path, show);
      }};
}

Command schedules_command() {
  return {"schedules", "Show the schedules and forecasts, and the sizes that they give",
          "FROM and UNTIL are of the present span, or the next.", with_api_parameters({}),
          [](const Invocation& invocation) {
            return get_and_show(invocation, "/api/v1/schedules", show_schedules);
          }};
}

Command forecast_command() {
  const FlagFields fields = {
      {{"--rate", "RATE", "Tasks a second that each process is to expect"}, "rate"},
      {{"--from", "TIME", "From when, such as 2030-11-11T11:00+08:00 (default: now)"}, "from"},
      {{"--until", "TIME", "Until when"}, "until"},
      {{"--for", "DURATION", "For how long, in place of --until"}, "ttl"},
      {{"--lead", "DURATION", "Start the threads this long before (default: 5m)"}, "lead"},
      {{"--max", "N", "Give at most so many threads"}, "max_threads"},
      reason_field()};
  return {
      "forecast", "Have a pool sized for an expected rate",
      "The size follows from the pool's measured task time, and never shrinks the pool. Example:\n"
      "  poolwatch forecast settle --rate 12000 --from 2030-11-11T00:00+08:00 --for 2h",
      parameters_of({{"NAME", "NAME", "The pool", "", /*required=*/true},
                     {"--reset", "", "Remove the pool's forecasts"}},
                    fields),
      [fields](const Invocation& invocation) {
        return change_or_reset(
            invocation, fields, "PUT", "/api/v1/pools/NAME/forecast",
            [&](const Json::Value& answer) { show_schedules(answer, invocation.out); });
      }};
}

}  // namespace poolwatch::agent
