// All that clients send to the agent, through to the scrape and the API.
//
// The input is steps between semicolons, in the notation of notation.h, a second apart. A step that
// starts with "+" opens another connection, "-" closes the newest, and "~" lets minutes pass.
// If the input starts with "?", it is instead the Reply that a sound client gives to every command,
// in parts between semicolons.
#include "agent/json.h"
#include "proto/framing.h"
#include "tests/fuzz/agent_rig.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/notation.h"

namespace poolwatch::fuzz {
namespace {

constexpr int kMostSteps = 24;

void take_reports(std::string_view input) {
  AgentRig rig(kBusyPolicy);
  rig.start();
  std::vector<agent::LinkId> links = {rig.open()};
  for (int steps = 0; !input.empty() && steps < kMostSteps; ++steps) {
    const std::string_view step = take_until(input, ";");
    if (step.starts_with('+')) links.push_back(rig.open());
    if (step.starts_with('-')) rig.close(links.back());
    if (step.starts_with('-') && links.size() > 1) links.pop_back();
    if (step.starts_with('~')) rig.tick(std::chrono::minutes(6));
    rig.say(links.back(), assemble(step));
    rig.tick();
  }
  rig.look_at_everything();
}

void take_replies(std::string_view input) {
  std::vector<std::string> parts;
  while (!input.empty()) parts.push_back(assemble(take_until(input, ";")));
  const auto answered = [&parts](AgentRig& rig, const char* method, const char* target,
                                 const char* body = "") {
    rig.join_shop();
    rig.on_message = [&](agent::LinkId link, const wire::AgentMessage& message) {
      if (!message.command().has_obey_until()) return;
      bool whole = false;
      for (const std::string& part : parts) {
        wire::ClientMessage answer;
        if (whole || !answer.mutable_reply()->ParseFromString(part)) continue;
        answer.mutable_reply()->set_command_id(message.command().id());
        whole = !answer.reply().continued();
        rig.say(link, agent::framed(answer));
      }
      // Or the agent would wait for the rest.
      if (!whole) rig.close(link);
    };
    return rig.call(method, target, body);
  };

  AgentRig rig;
  rig.start();
  for (const char* target : {"pools/settle/stacks", "pools/settle/stacks?order=busiest&n=2",
                             "pools/settle/profile?format=json", "pools/settle/profile"}) {
    answered(rig, "GET", target);
  }
  const agent::Response folded = answered(rig, "GET", "pools/settle/profile?format=folded");
  for (std::string_view lines = folded.body; folded.status == 200 && !lines.empty();) {
    const std::string_view line = take_until(lines, "\n");
    const std::string_view weight = line.substr(line.rfind(' ') + 1);
    require(!weight.empty() && weight.find_first_not_of("0123456789") == std::string_view::npos,
            "a folded stack ends in its weight", line);
  }
  const bool changed =
      answered(rig, "PATCH", "pools/settle", R"({"max_threads": 9})").status == 200;
  const Json::Value stored = *agent::parse_json_object(rig.call("GET", "overrides").body);
  require(stored["overrides"].empty() != changed, "only a confirmed change is kept");
  rig.call("GET", "changes");
}

}  // namespace

void fuzz_reports(std::string_view input) {
  input.starts_with('?') ? take_replies(input) : take_reports(input);
}

}  // namespace poolwatch::fuzz
