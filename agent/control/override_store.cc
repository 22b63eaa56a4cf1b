#include "agent/control/override_store.h"

#include <algorithm>
#include <stdexcept>

#include "agent/control/settings_json.h"

namespace poolwatch::agent {
namespace {

Override read_override(const Json::Value& item, Subject subject, const Clock& clock) {
  Override one;
  one.created_at = stored_time(item, "created_at_ms");
  one.reason = stored_text(item, "reason");
  if (item.isMember("preset")) one.preset = stored_text(item, "preset");
  if (item.isMember("process_index")) one.process_index = stored_index(item, "process_index");
  if (item.isMember("expires_at_ms")) {
    one.expires_at = stored_instant(item, "expires_at_ms", clock);
  }
  const Result<contract::SettingValues> settings = parse_settings(item["settings"], subject);
  if (!settings) throw std::runtime_error(settings.error().message);
  one.settings = *settings;
  return one;
}

Json::Value write_override(const PoolKey& key, const Override& one, const Clock& clock) {
  Json::Value item;
  write_key(key, item);
  item["created_at_ms"] = to_stored(one.created_at);
  item["reason"] = one.reason;
  if (!one.preset.empty()) item["preset"] = one.preset;
  if (one.process_index) item["process_index"] = *one.process_index;
  if (one.expires_at) store_instant(item, "expires_at_ms", *one.expires_at, clock);
  item["settings"] = settings_json(one.settings);
  return item;
}

Overrides unexpired(Overrides overrides, Instant now) {
  std::erase_if(overrides, [now](const Override& one) { return one.expired(now); });
  return overrides;
}

}  // namespace

OverrideStore::OverrideStore(StateDirectory& state, const Clock& clock)
    : clock_(clock), document_(state, "overrides") {
  const bool sound = document_.load([this](const Json::Value& item) {
    const PoolKey key = read_key(item);
    overrides_[key].push_back(read_override(item, key.subject, clock_));
  });
  if (!sound) overrides_.clear();
}

Overrides OverrideStore::of(const PoolKey& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = overrides_.find(key);
  return found == overrides_.end() ? Overrides{} : unexpired(found->second, clock_.now());
}

std::map<PoolKey, Overrides> OverrideStore::all() const {
  std::map<PoolKey, Overrides> all;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, overrides] : overrides_) {
    Overrides current = unexpired(overrides, clock_.now());
    if (!current.empty()) all[key] = std::move(current);
  }
  return all;
}

bool OverrideStore::has_room(const std::map<PoolKey, Overrides>& replacements) const {
  std::size_t count = 0;
  for (const auto& [key, overrides] : replacements) count += overrides.size();
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, overrides] : overrides_) {
    if (!replacements.contains(key)) count += overrides.size();
  }
  return count <= kMost;
}

std::optional<std::string> OverrideStore::replace(
    const std::map<PoolKey, Overrides>& replacements) {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, overrides] : replacements) overrides_[key] = overrides;
  }
  return save();
}

void OverrideStore::prune(const std::vector<ProcessKey>& freed) {
  const Instant now = clock_.now();
  std::size_t dropped = 0;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& entry : overrides_) {
      dropped += std::erase_if(entry.second, [&](const Override& one) {
        return one.expired(now) ||
               (one.process_index &&
                std::ranges::count(freed, ProcessKey{entry.first.application, *one.process_index}));
      });
    }
    std::erase_if(overrides_, [](const auto& entry) { return entry.second.empty(); });
  }
  if (dropped > 0) save();
}

std::optional<std::string> OverrideStore::save() {
  return document_.save([this] {
    std::vector<std::string> items;
    for (const auto& [key, overrides] : all()) {
      for (const Override& one : overrides) {
        items.push_back(to_line(write_override(key, one, clock_)));
      }
    }
    return items;
  });
}

}  // namespace poolwatch::agent
