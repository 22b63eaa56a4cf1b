#include "agent/control/change_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/control/layer_source.h"
#include "agent/control/settings_json.h"
#include "agent/log.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

std::uint64_t changes_from(const PoolSnapshot& pool, std::string_view source) {
  const auto& counts = pool.report().counters().config_changes();
  const auto found = std::ranges::find(counts, source, &wire::NamedCount::name);
  return found == counts.end() ? 0 : found->count();
}

}  // namespace

ChangeLog::ChangeLog(StateDirectory& state, const Clock& clock)
    : clock_(clock), document_(state, "changes") {
  const bool sound = document_.load([this](const Json::Value& item) {
    for (const char* member : {"time", "source", "application", "pool"}) stored_text(item, member);
    append(item);
  });
  if (sound) return;
  entries_.clear();
  manual_count_ = 0;
}

void ChangeLog::record(const Change& change) {
  Json::Value entry;
  entry["time"] = format_time(clock_.wall_now());
  entry["source"] = change.source;
  if (!change.action.empty()) entry["action"] = change.action;
  entry["application"] = change.key.application;
  entry["pool"] = change.key.pool;
  Json::Value& indexes = entry["process_indexes"] = Json::arrayValue;
  for (const std::uint32_t index : change.process_indexes) indexes.append(index);
  entry["settings"] = change.difference;
  if (change.ttl) entry["ttl"] = contract::format_duration(*change.ttl);
  if (!change.reason.empty()) entry["reason"] = change.reason;
  log_info(fmt::format("{} of {}: {} ({})", change.key.pool, change.key.application,
                       describe_difference(change.difference), change.source));

  const std::scoped_lock lock(mutex_);
  append(entry);
  unsaved_ = true;
}

void ChangeLog::append(const Json::Value& entry) {
  const bool manual = entry["source"].asString() == kManual;
  entries_.push_back({manual, to_line(entry)});
  if (manual) ++manual_count_;
  if ((manual ? manual_count_ : entries_.size() - manual_count_) <= kAllowance) return;
  entries_.erase(std::ranges::find(entries_, manual, &Entry::manual));
  if (manual) --manual_count_;
}

void ChangeLog::observe(const PoolSnapshot& previous, const PoolSnapshot& current) {
  if (!current.live() || previous.report().has_ended_at() ||
      previous.report().generation() != current.report().generation()) {
    return;
  }
  Change change;
  for (const char* source : {"code", "expiry", "policy"}) {
    if (changes_from(current, source) <= changes_from(previous, source)) continue;
    // One report can carry several, and then does not say which moved what.
    change.source.append(change.source.empty() ? "" : "+").append(source);
  }
  if (change.source.empty()) return;
  change.key = {current.process.application, current.name};
  change.process_indexes = {current.process.index};
  change.difference =
      settings_difference(settings_json(previous.report().configuration().settings()),
                          settings_json(current.report().configuration().settings()));
  if (!change.difference.empty()) record(change);
}

std::vector<std::string> ChangeLog::lines() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> lines;
  lines.reserve(entries_.size());
  for (const Entry& entry : entries_) lines.push_back(entry.line);
  return lines;
}

Json::Value ChangeLog::entries() const {
  Json::Value entries(Json::arrayValue);
  for (const std::string& line : lines()) entries.append(*parse_json_object(line));
  return entries;
}

void ChangeLog::save_if_changed() {
  {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(unsaved_, false)) return;
  }
  document_.save([this] { return lines(); });
}

}  // namespace poolwatch::agent
