#include "agent/control/change_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "agent/control/layer_source.h"
#include "agent/control/settings_json.h"
#include "agent/log.h"
#include "agent/safe_text.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

constexpr std::chrono::seconds kSharingTime{2};

void append_part(std::string& text, std::string_view separator, std::string_view part) {
  if (!part.empty()) text.append(text.empty() ? "" : separator).append(part);
}

/// Of the highest layer of this kind that is in force. Empty if that has none.
std::string preset_of(const PoolSnapshot& pool, std::string_view kind) {
  std::string preset;
  for (const wire::Layer& layer : pool.report().configuration().layers()) {
    if (layer.name() == kind && layer.refusal().empty()) preset = layer.preset();
  }
  return preset;
}

std::string_view account_of(std::string_view source) {
  if (source == kManual) return kManual;
  return source == kAutotune ? kAutotune : "";
}

bool are_alike(const Change& one, const Change& other) {
  const auto terms = [](const Change& change) {
    return std::tie(change.source, change.action, change.ttl, change.reason, change.preset,
                    change.difference);
  };
  return !one.process_indexes.empty() && !other.process_indexes.empty() &&
         terms(one) == terms(other);
}

Json::Value change_json(const Change& change, WallTime time) {
  Json::Value entry;
  entry["time"] = format_time(time);
  entry["source"] = change.source;
  if (!change.action.empty()) entry["action"] = change.action;
  write_key(change.key, entry);
  Json::Value& indexes = entry["process_indexes"] = Json::arrayValue;
  for (const std::uint32_t index : change.process_indexes) indexes.append(index);
  entry["settings"] = change.difference;
  if (change.ttl) entry["ttl"] = contract::format_duration(*change.ttl);
  if (!change.reason.empty()) entry["reason"] = change.reason;
  if (!change.preset.empty()) entry["preset"] = change.preset;
  return entry;
}

}  // namespace

std::uint64_t changes_from(const PoolSnapshot& pool, std::string_view source) {
  const auto& counts = pool.report().counters().config_changes();
  const auto found = std::ranges::find(counts, source, &wire::NamedCount::name);
  return found == counts.end() ? 0 : found->count();
}

ChangeLog::ChangeLog(StateDirectory& state, const Clock& clock)
    : clock_(clock), document_(state, "changes") {
  const bool sound = document_.load([this](const Json::Value& item) {
    for (const char* member : {"time", "source"}) stored_text(item, member);
    read_key(item);
    // The API serves an entry as it is.
    if (const std::string line = to_line(item); printable(line) != line) {
      throw std::runtime_error("an entry holds bytes that are not text");
    }
    append(item);
  });
  if (!sound) entries_.clear();
}

void ChangeLog::record(const Change& change) {
  {
    const std::scoped_lock lock(mutex_);
    unsaved_ = true;
    if (share_entry(change)) return;
    auto recent = std::make_unique<Recent>(Recent{change, clock_.now(), clock_.wall_now()});
    append(change_json(change, recent->time));
    entries_.back().recent = std::move(recent);
  }
  log_info(fmt::format("{}{} of {}: {} ({})",
                       change.key.subject == Subject::breaker ? "breaker " : "", change.key.pool,
                       change.key.application, describe_difference(change.difference),
                       change.source));
}

bool ChangeLog::share_entry(const Change& change) {
  const Instant horizon = clock_.now() - kSharingTime;
  for (Entry& entry : entries_) {
    if (entry.recent && entry.recent->at < horizon) entry.recent.reset();
  }
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->recent; ++entry) {
    Change& earlier = entry->recent->change;
    std::vector<std::uint32_t>& indexes = earlier.process_indexes;
    if (earlier.key != change.key) continue;
    // The changes of one pool in one process keep their order.
    if (std::ranges::find_first_of(indexes, change.process_indexes) != indexes.end()) return false;
    if (!are_alike(earlier, change)) continue;
    indexes.insert(indexes.end(), change.process_indexes.begin(), change.process_indexes.end());
    std::ranges::sort(indexes);
    entry->line = to_line(change_json(earlier, entry->recent->time));
    return true;
  }
  return false;
}

void ChangeLog::append(const Json::Value& entry) {
  const std::string_view account = account_of(entry["source"].asString());
  entries_.push_back({account, to_line(entry)});
  if (std::cmp_greater(std::ranges::count(entries_, account, &Entry::account), kAllowance)) {
    entries_.erase(std::ranges::find(entries_, account, &Entry::account));
  }
}

void ChangeLog::observe(const PoolSnapshot& previous, const PoolSnapshot& current,
                        std::span<const LayerSource* const> sources) {
  if (!current.live() || previous.report().has_ended_at() ||
      previous.report().generation() != current.report().generation()) {
    return;
  }
  Change change;
  for (const std::string_view source : kChangeSources) {
    if (source == kManual || changes_from(current, source) <= changes_from(previous, source))
      continue;
    // One report can carry several, and then does not say which moved what.
    append_part(change.source, "+", source);
    append_part(change.preset, "+", preset_of(current, source));
    for (const LayerSource* one : sources) {
      append_part(change.reason, "; ", printable(one->reason(source, current)));
    }
  }
  if (change.source.empty()) return;
  change.key = current.key();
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
