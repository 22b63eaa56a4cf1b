#include "agent/cli/confirmations.h"

#include <fmt/core.h>

#include "agent/cli/table.h"
#include "agent/control/settings_json.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {

std::string member_cell(const Json::Value& item) {
  return item.isMember("breaker") ? item["breaker"].asString() + " (breaker)"
                                  : item["pool"].asString();
}

void show_confirmations(const Invocation& invocation, std::optional<Subject> subject,
                        const Json::Value& answer, const std::string& outcome) {
  const char* heading = "NAME";
  if (subject) heading = subject == Subject::pool ? "POOL" : "BREAKER";
  std::vector<TableRow> rows = {{"APPLICATION", "PROCESS", heading, "CHANGE", "NOTES"}};
  std::string lines;
  for (const char* list : {"pools", "breakers"}) {
    for (const Json::Value& one : answer[list]) {
      const TableRow& row = rows.emplace_back(
          TableRow{one["application"].asString(), one["process_index"].asString(),
                   subject ? one[noun(*subject)].asString() : member_cell(one),
                   describe_difference(settings_difference(one["before"], one["after"])), outcome});
      lines +=
          printable(fmt::format("{} ({} process {}): {}", row[2], row[0], row[1], row[3])) + "\n";
    }
  }
  if (rows.size() == 1) rows.push_back({"-", "-", invocation.get("NAME"), "-", outcome});
  if (invocation.has("--tsv")) {
    print_tsv(rows, invocation.out);
  } else {
    invocation.out << lines << printable(outcome) << '\n';
  }
}

}  // namespace poolwatch::agent
