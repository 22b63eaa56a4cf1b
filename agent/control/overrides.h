#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/clock.h"
#include "agent/result.h"
#include "proto/limits.h"
#include "proto/settings.h"

namespace poolwatch::agent {

/// One pool name in all the processes of one application.
struct PoolKey {
  std::string application;
  std::string pool;

  auto operator<=>(const PoolKey&) const = default;
};

/// One manual change: a layer of its own, so that its end brings back what lay below it.
struct Override {
  /// Absent: every process, later ones too.
  std::optional<std::uint32_t> process_index;
  contract::SettingValues settings;
  std::optional<Instant> expires_at;
  WallTime created_at;
  std::string reason;

  bool applies_to(std::uint32_t index) const { return !process_index || *process_index == index; }
  bool expired(Instant now) const { return expires_at && *expires_at <= now; }
};

/// The overrides of one PoolKey, oldest first.
using Overrides = std::vector<Override>;

inline constexpr std::size_t kMaxManualLayers = 24;
inline constexpr std::size_t kMaxPolicyLayers = 16;
static_assert(kMaxManualLayers + kMaxPolicyLayers <= contract::kMaxLayers);

/// Puts `added` on top. Older values that it covers and outlives can never show again, and go.
Result<Overrides> push_override(Overrides overrides, const Override& added);

}  // namespace poolwatch::agent
