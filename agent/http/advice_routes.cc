// The route that gives advice.

#include <fmt/core.h>

#include <algorithm>

#include "agent/advice/advice.h"
#include "agent/control/settings_json.h"
#include "agent/http/api.h"
#include "proto/limits.h"

namespace poolwatch::agent {
namespace {

/// As one word of a shell command.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char byte) {
    return (byte < 0x80 && std::isalnum(byte) != 0) ||
           std::string_view("_-./:").contains(static_cast<char>(byte));
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string word = "'";
  for (const char byte : text) word += byte == '\'' ? "'\\''" : std::string(1, byte);
  return word + "'";
}

std::string command_for(const Advice& advice, const PoolSnapshot& pool, const Selector& asked) {
  std::string flags;
  for (const contract::SettingSpec& spec : contract::kSettings) {
    if (const auto value = advice.settings[spec.id]) {
      flags += fmt::format(" --{} {}", spec.flag, contract::format_setting(spec, *value));
    }
  }
  if (advice.is_trial) flags += " --for 30m";
  if (asked.application) flags += " --application=" + shell_word(pool.process.application);
  if (asked.process_index) flags += fmt::format(" --process-index {}", pool.process.index);
  return pool.name.starts_with('-') ? "poolwatch resize" + flags + " -- " + shell_word(pool.name)
                                    : "poolwatch resize " + shell_word(pool.name) + flags;
}

Json::Value advice_json(const Advice& advice, const PoolSnapshot& pool, const Selector& asked) {
  Json::Value body;
  body["application"] = pool.process.application;
  body["pool"] = pool.name;
  body["process_index"] = pool.process.index;
  body["verdict"] = std::string(to_string(advice.verdict));
  body["summary"] = advice.summary;
  body["is_trial"] = advice.is_trial;
  if (advice.threads) {
    body["recommended_threads"] = *advice.threads;
    body["recommended"] = settings_json(advice.settings);
  }
  if (advice.is_actionable) body["command"] = command_for(advice, pool, asked);
  for (const auto& [field, lines] :
       {std::pair("evidence", &advice.evidence), {"not_measured", &advice.not_measured}}) {
    Json::Value& list = body[field] = Json::arrayValue;
    for (const std::string& line : *lines) list.append(line);
  }
  return body;
}

}  // namespace

void add_advice_routes(Api& api, const Clock& clock, const Controller& controller,
                       const LoadHistory& history) {
  api.add({"GET", "/api/v1/pools/NAME/advice", [&](const ApiCall& call) -> Result<Json::Value> {
             const Result<std::vector<PoolPointer>> pools = controller.targets(call.selector);
             if (!pools) return Failed(pools.error());
             // A resize is for every process, so the one with the most to do decides.
             const PoolPointer pool = std::ranges::max(*pools, {}, [&](const PoolPointer& each) {
               const std::optional<Observation> now = history.evidence(*each).now;
               return now ? now->busy : -1;
             });
             const bool frozen =
                 clock.now() - pool->latest->taken_at > 5 * contract::kReportInterval;
             const auto size = values_of(
                 pool->report().configuration().settings())[contract::SettingId::max_threads];
             LoadEvidence evidence = history.evidence(*pool);
             // The history may not have heard of a resize yet.
             if (frozen || (evidence.now && size && evidence.now->size != size)) evidence = {};
             Advice advice = advise(pool->report(), evidence);
             if (frozen) advice.summary = "The process has stopped reporting.";
             if (pools->size() > 1) {
               advice.evidence.push_back(fmt::format(
                   "This is the busiest of {} processes that have the pool.", pools->size()));
             }
             return advice_json(advice, *pool, call.selector);
           }});
}

}  // namespace poolwatch::agent
