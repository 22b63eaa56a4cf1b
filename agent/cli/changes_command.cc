#include "agent/cli/api_client.h"
#include "agent/cli/confirmations.h"
#include "agent/cli/table.h"
#include "agent/control/settings_json.h"

namespace poolwatch::agent {
namespace {

/// Such as "0-199,204", for indexes in rising order.
std::string indexes_cell(const Json::Value& indexes) {
  std::string cell;
  for (Json::ArrayIndex i = 0; i < indexes.size(); ++i) {
    const bool inside_run =
        i > 0 && i + 1 < indexes.size() && indexes[i + 1].asInt64() == indexes[i - 1].asInt64() + 2;
    if (inside_run) {
      cell.back() = '-';
    } else {
      cell += indexes[i].asString() + ',';
    }
  }
  return cell.empty() ? "-" : cell.substr(0, cell.size() - 1);
}

TableRow change_row(const Json::Value& change) {
  std::string source = change["source"].asString();
  if (change.isMember("action")) source += " " + change["action"].asString();
  if (change.isMember("preset")) source += " (preset " + change["preset"].asString() + ")";
  std::string what = describe_difference(change["settings"]);
  if (change.isMember("ttl")) what += " for " + change["ttl"].asString();
  return {change["time"].asString(),
          change["application"].asString(),
          indexes_cell(change["process_indexes"]),
          member_cell(change),
          source,
          what,
          change["reason"].asString()};
}

void show_changes(const Json::Value& changes, std::ostream& out) {
  if (changes.empty()) {
    out << "No changes.\n";
    return;
  }
  std::vector<TableRow> rows = {
      {"TIME", "APPLICATION", "PROCESS", "NAME", "SOURCE", "CHANGE", "REASON"}};
  for (const Json::Value& change : changes) rows.push_back(change_row(change));
  print_table(std::move(rows), out);
}

}  // namespace

Command changes_command() {
  return {"changes", "Show the latest changes of settings, oldest first",
          "It has what operators, layers and the application's code changed, and what expired.",
          with_api_parameters({{"NAME", "NAME", "Only the pool and the breaker of this name"}}),
          [](const Invocation& invocation) {
            const char* path = invocation.has("NAME") ? "/api/v1/changes/NAME" : "/api/v1/changes";
            return call_api(invocation, "GET", path, {}, [&](const Json::Value& answer) {
              show_changes(answer["changes"], invocation.out);
            });
          }};
}

}  // namespace poolwatch::agent
