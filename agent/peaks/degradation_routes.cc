// The routes that show levels, and set them by hand.

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "agent/http/change_json.h"
#include "agent/http/url.h"
#include "agent/peaks/peaks.h"
#include "agent/policy/describe.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

constexpr std::chrono::hours kManualLevelTtl{1};
constexpr std::size_t kMostManualLevels = 256;

bool is_selected(const Selector& selector, const ProcessKey& process) {
  return selector.application.value_or(process.application) == process.application &&
         selector.process_index.value_or(process.index) == process.index;
}

/// Whether the selector takes every process that `manual` is for.
bool covers_level(const Selector& selector, const ManualLevel& manual) {
  return (!selector.application || selector.application == manual.application) &&
         (!selector.process_index || selector.process_index == manual.process_index);
}

Json::Value text_list(const std::vector<std::string>& texts) {
  Json::Value list(Json::arrayValue);
  for (const std::string& text : texts) list.append(text);
  return list;
}

Json::Value level_status_json(const DegradationLayer::Status& status, const Clock& clock) {
  Json::Value item;
  item["application"] = status.process.application;
  item["process_index"] = status.process.index;
  item["level"] = status.lease.level;
  item["measured_level"] = status.measured_level;
  item["reported_level"] = status.reported_level;
  item["reason"] = status.lease.reason;
  item["presets"] = text_list(status.lease.presets);
  if (const auto until = status.lease.by_hand_until)
    item["manual_until"] = format_time(clock.to_wall(*until));
  item["signals"] = Json::arrayValue;
  for (const RuleStatus& rule : status.rules) {
    Json::Value& signal = item["signals"].append(Json::objectValue);
    signal["level"] = rule.level;
    signal["signal"] = std::string(name_of(rule.signal));
    signal["holds"] = rule.holds;
    signal["recover_after"] = contract::format_duration(rule.wait);
    if (!rule.sample) continue;
    signal["percent"] = rule.sample->percent;
    signal["shedding"] = rule.sample->shedding;
  }
  return item;
}

class LevelRoutes {
 public:
  explicit LevelRoutes(const PeakParts& parts) : parts_(parts) {}

  Json::Value list(const Selector& selector) const {
    Json::Value body;
    body["rules"] = body["processes"] = Json::arrayValue;
    const std::shared_ptr<const Policy> policy = parts_.policy.in_force();
    for (const DegradationRule& rule : policy->degradation) {
      Json::Value& item = body["rules"].append(Json::objectValue);
      item["level"] = rule.level;
      item["application"] = rule.target.application.text();
      item["when"] = describe_trigger(rule);
      item["presets"] = text_list(rule.presets);
    }
    for (const DegradationLayer::Status& status : parts_.degradation.statuses()) {
      if (is_selected(selector, status.process))
        body["processes"].append(level_status_json(status, parts_.clock));
    }
    return body;
  }

  Result<Json::Value> set(const ApiCall& call) {
    Result<Json::Value> fields = parse_body(call.request.body);
    if (!fields) return fields;
    const Result<ChangeRequest> request = take_terms(*fields);
    if (!request) return Failed(request.error());
    const auto level = parse_number(scalar_text(take_member(*fields, "level")));
    if (!level || *level > kHighestLevel) {
      return invalid(fmt::format("level must be a whole number from 0 to {}", kHighestLevel));
    }
    if (const auto failure = find_unknown_field(*fields, "level, ttl, reason and dry_run"))
      return *failure;
    const Result<Selector> scope = find_scope(call.selector, /*must_be_live=*/true);
    if (!scope) return Failed(scope.error());

    const Duration ttl = request->ttl.value_or(kManualLevelTtl);
    const ManualLevel added{scope->application, scope->process_index, *level,
                            parts_.clock.now() + ttl, request->reason};
    const std::scoped_lock turn(turn_mutex_);
    const Json::Value before = level_set_for(*scope);
    const Result<std::optional<std::string>> storage_fault =
        request->dry_run ? std::optional<std::string>() : put_in_force(*scope, added);
    if (!storage_fault) return Failed(storage_fault.error());
    Json::Value body = list(*scope);
    body["level"] = *level;
    write_storage(*storage_fault, body);
    write_terms(*request, added.expires_at, parts_.clock, body);
    if (!request->dry_run) log(*scope, "degrade", before, ttl, request->reason);
    return body;
  }

  Result<Json::Value> reset(const ApiCall& call) {
    if (!call.request.body.empty()) return invalid("a reset takes no body");
    const Result<Selector> scope = find_scope(call.selector, /*must_be_live=*/false);
    if (!scope) return Failed(scope.error());
    const std::scoped_lock turn(turn_mutex_);
    const Json::Value before = level_set_for(*scope);
    std::size_t removed = 0;
    const auto storage_fault =
        parts_.degradation.manual().edit([&](std::vector<ManualLevel>& levels) {
          removed = std::erase_if(
              levels, [&](const ManualLevel& one) { return covers_level(*scope, one); });
          return removed > 0;
        });
    if (removed > 0) log(*scope, "reset", before, std::nullopt, "");
    parts_.degradation.update(parts_.controller);
    Json::Value body = list(*scope);
    const Json::Value& processes = body["processes"];
    const auto is_manual = [](const Json::Value& process) {
      return process.isMember("manual_until");
    };
    if (removed == 0 && std::any_of(processes.begin(), processes.end(), is_manual)) {
      return refused("the level was set for more processes than these; reset it for all of them");
    }
    body["removed"] = removed;
    write_storage(storage_fault, body);
    return body;
  }

 private:
  std::vector<ProcessSnapshot> processes_in(const Selector& selector) const {
    std::vector<ProcessSnapshot> processes = parts_.table.snapshot().processes;
    std::erase_if(processes, [&](const ProcessSnapshot& one) {
      return one.gone_at || !is_selected(selector, one.key);
    });
    return processes;
  }

  /// An index means something only within an application.
  Result<Selector> find_scope(Selector selector, bool must_be_live) const {
    if (selector.pool)
      return invalid("a level is of a process, not of a pool; use application and process_index");
    const std::vector<ProcessSnapshot> processes = processes_in(selector);
    if (processes.empty() && must_be_live)
      return not_found("no such process is connected; `poolwatch degrade` lists them");
    if (!selector.process_index || selector.application || processes.empty()) return selector;
    if (processes.size() > 1) {
      return invalid(
          "several applications have this process index; choose one with --application or "
          "?application=");
    }
    selector.application = processes.front().key.application;
    return selector;
  }

  /// Gives why the level is in memory only, if so.
  Result<std::optional<std::string>> put_in_force(const Selector& scope, const ManualLevel& added) {
    const auto store = [this](const std::vector<ManualLevel>& levels) {
      auto fault = parts_.degradation.manual().edit([&levels](std::vector<ManualLevel>& stored) {
        stored = levels;
        return true;
      });
      parts_.degradation.update(parts_.controller);
      return fault;
    };
    const std::vector<ManualLevel> earlier = parts_.degradation.manual().all();
    std::vector<ManualLevel> levels = earlier;
    std::erase_if(levels, [&scope](const ManualLevel& one) { return covers_level(scope, one); });
    if (levels.size() >= kMostManualLevels) {
      return refused(
          fmt::format("the agent has its limit of {} levels; reset some first", kMostManualLevels));
    }
    levels.push_back(added);
    std::optional<std::string> storage_fault = store(levels);
    const std::optional<ProcessKey> silent = await_level(scope, added);
    if (!silent) return storage_fault;
    store(earlier);
    return unconfirmed(fmt::format(
        "process {} of {} did not report level {} within {}; the level is withdrawn", silent->index,
        silent->application, added.level, contract::format_duration(parts_.patience)));
  }

  /// Gives a process that did not confirm, if any. A level has no reply, but is reported at once.
  /// One beneath the application's own never shows: there, a report well after it must do.
  std::optional<ProcessKey> await_level(const Selector& scope, const ManualLevel& added) const {
    const auto give_up = std::chrono::steady_clock::now() + parts_.patience;
    const Instant well_after = parts_.clock.now() + parts_.patience / 4;
    while (true) {
      const std::vector<ProcessSnapshot> processes = processes_in(scope);
      const auto silent = std::ranges::find_if(processes, [&](const ProcessSnapshot& one) {
        return one.degradation_level != added.level &&
               (one.degradation_level < added.level || one.reported_at < well_after);
      });
      if (silent == processes.end() || parts_.clock.now() >= added.expires_at) return std::nullopt;
      if (std::chrono::steady_clock::now() >= give_up) return silent->key;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

  /// The last that was set within `scope`.
  Json::Value level_set_for(const Selector& scope) const {
    Json::Value level = "none";
    for (const ManualLevel& one : parts_.degradation.manual().all()) {
      if (covers_level(scope, one)) level = one.level;
    }
    return level;
  }

  void log(const Selector& scope, const char* action, const Json::Value& before,
           std::optional<Duration> ttl, const std::string& reason) const {
    Change change{
        std::string(kManual), action, {scope.application.value_or("*"), "*"}, {}, {}, ttl, reason};
    if (scope.process_index) change.process_indexes = {*scope.process_index};
    change.difference["manual_level"]["after"] = level_set_for(scope);
    change.difference["manual_level"]["before"] = before;
    parts_.changes.record(change);
    parts_.changes.save_if_changed();
  }

  const PeakParts parts_;
  /// Operators take turns, so that a withdrawal puts back what was there.
  std::mutex turn_mutex_;
};

}  // namespace

void add_degradation_routes(Api& api, const PeakParts& parts) {
  const auto routes = std::make_shared<LevelRoutes>(parts);
  const std::string path = "/api/v1/degradation";
  api.add({"GET", path, [routes](const ApiCall& call) -> Result<Json::Value> {
             return routes->list(call.selector);
           }});
  api.add({"PUT", path, [routes](const ApiCall& call) { return routes->set(call); }});
  api.add({"DELETE", path, [routes](const ApiCall& call) { return routes->reset(call); }});
}

}  // namespace poolwatch::agent
