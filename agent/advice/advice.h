#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/advice/diagnosis.h"
#include "proto/settings.h"

namespace poolwatch::agent {

/// A diagnosis made into settings that this pool can take, with what it rests on.
struct Advice {
  Verdict verdict = Verdict::not_enough_data;
  /// Absent without enough data.
  std::optional<std::int64_t> threads;
  bool is_trial = false;
  /// Only those that the pool has.
  contract::SettingValues settings;
  /// Whether applying them would change the pool's size, and it can be done from outside.
  bool is_actionable = false;
  std::string summary;
  std::vector<std::string> evidence;
  std::vector<std::string> not_measured;
};

Advice advise(const wire::PoolReport& pool, const LoadEvidence& load);

}  // namespace poolwatch::agent
