// `poolwatch advise`.

#include <fmt/core.h>

#include "agent/cli/api_client.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

void show_advice(const Json::Value& advice, std::ostream& out) {
  const auto text = [](const Json::Value& value) { return printable(value.asString()); };
  out << fmt::format("{} ({} process {}): {}\n{}\n", text(advice["pool"]),
                     text(advice["application"]), text(advice["process_index"]),
                     text(advice["verdict"]), text(advice["summary"]));
  for (const auto& [title, field] :
       {std::pair("Evidence", "evidence"), {"Not measured", "not_measured"}}) {
    if (!advice[field].empty()) out << '\n' << title << ":\n";
    for (const Json::Value& line : advice[field]) out << "  - " << text(line) << '\n';
  }
  if (!advice.isMember("recommended_threads")) return;
  out << fmt::format("\nRecommended threads: {}{}\n", text(advice["recommended_threads"]),
                     advice["is_trial"].asBool() ? ", as a step to try; then ask again" : "");
  if (advice.isMember("command")) out << "  " << text(advice["command"]) << '\n';
}

}  // namespace

Command advise_command() {
  return {"advise", "Say what limits a pool, and how large it should be",
          "It judges the last ten seconds, and compares them with the sizes that the pool has "
          "had.\nIt changes nothing.",
          with_api_parameters({{"NAME", "NAME", "The pool", "", /*required=*/true}}),
          [](const Invocation& invocation) {
            return call_api(
                invocation, "GET", "/api/v1/pools/NAME/advice", {},
                [&](const Json::Value& advice) { show_advice(advice, invocation.out); });
          }};
}

}  // namespace poolwatch::agent
