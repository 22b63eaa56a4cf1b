#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/ingest/snapshot.h"
#include "agent/policy/policy.h"

namespace poolwatch::agent {

/// What the next agent needs to carry on with a degraded process. The process's reports do not have
/// it: their level may be the application's own.
struct GivenLevel {
  std::string process_id;
  std::uint32_t level = 0;
  /// By then its lease has surely ended.
  Instant void_at;

  static GivenLevel read(const Json::Value& item, const Clock& clock);
  Json::Value write(const Clock& clock) const;
};

/// For when that record is lost: the least level that explains the presets which `members` hold.
std::uint32_t level_of_held_presets(const Policy& policy, const std::string& application,
                                    const std::vector<PoolPointer>& members);

}  // namespace poolwatch::agent
