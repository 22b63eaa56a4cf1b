#pragma once

#include <json/value.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/clock.h"
#include "agent/control/overrides.h"
#include "agent/policy/glob.h"
#include "agent/result.h"
#include "proto/settings.h"

namespace poolwatch::agent {

inline constexpr std::size_t kMaxPolicyBytes = std::size_t{256} * 1024;
inline constexpr std::size_t kMaxPolicyEntries = 1000;

/// One item of `pools`.
struct PolicyEntry {
  Glob application;
  Glob pool;
  contract::SettingValues settings;
  std::optional<WallTime> until;
  /// From `total_threads`: the max_threads of one process, by region.
  std::map<std::string, std::int64_t> regional_threads;

  bool matches(const PoolKey& key) const {
    return pool.matches(key.pool) && application.matches(key.application);
  }
  bool ended(WallTime now) const { return until && *until <= now; }
  /// Nothing if the entry has shares, and none for this region.
  std::optional<contract::SettingValues> settings_for(const std::string& region) const;
};

struct Policy {
  /// Later ones win.
  std::vector<PolicyEntry> entries;
  /// Of what the file means: comments, layout, spelling and the order of keys do not count.
  std::string hash;
};

/// A failure starts with the line, where there is one.
Result<Policy> parse_policy(std::string_view bytes);

/// A JSON Schema (draft-07) of the file. It has no references, so it can be embedded in another.
Json::Value policy_schema();

}  // namespace poolwatch::agent
