// A file of the state directory. The input is NAME.json for each NAME that it mentions, and
// otherwise the token.
#include "agent/json.h"
#include "tests/fuzz/agent_rig.h"
#include "tests/fuzz/fuzz.h"

namespace poolwatch::fuzz {

void fuzz_state(std::string_view input) {
  // Most mutations spoil the JSON, and the agent is slow to look at.
  const bool is_json = static_cast<bool>(agent::parse_json_object(input));
  std::vector<std::string> files;
  for (const std::string name :
       {"overrides", "changes", "processes", "levels", "degraded", "forecasts"}) {
    if (input.contains('"' + name + '"')) files.push_back(name + ".json");
  }
  AgentRig rig(is_json ? kBusyPolicy : "");
  if (files.empty()) write_file(rig.state_file(agent::kTokenFile), input);
  for (const std::string& file : files) write_file(rig.state_file(file), input);
  rig.start();
  require(rig.call("GET", "overrides").status == 200, "the agent takes its own token");

  bool any_taken = false;
  for (const std::string& file : files) {
    const auto aside = agent::read_file(rig.state_file(file + ".damaged-1"), input.size());
    require(aside ? *aside == input : is_json, "a damaged file is set aside whole", file);
    any_taken |= !aside;
  }
  if (!any_taken) return;
  rig.join_shop();
  rig.tick();
  rig.look_at_everything();
  rig.call("PATCH", "pools/settle", R"({"max_threads": 9, "ttl": "1h"})");
  rig.tick(std::chrono::minutes(11));
  rig.check_restart();
}

}  // namespace poolwatch::fuzz
