#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/control/overrides.h"
#include "agent/ingest/snapshot.h"
#include "agent/state/state_document.h"

namespace poolwatch::agent {

/// The confirmed overrides, in memory and in overrides.json. Readers never wait for the disk, and
/// never see one that has expired.
class OverrideStore {
 public:
  static constexpr std::size_t kMost = 4096;

  OverrideStore(StateDirectory& state, const Clock& clock);

  Overrides of(const PoolKey& key) const;
  std::map<PoolKey, Overrides> all() const;

  /// Whether replace() with these would stay within the store's limit.
  bool has_room(const std::map<PoolKey, Overrides>& replacements) const;

  /// Returns why the change is in memory only, if so.
  std::optional<std::string> replace(const std::map<PoolKey, Overrides>& replacements);

  /// Drops what has expired, and what was meant for one process alone whose index is now free:
  /// the next process to get that index is another one.
  void prune(const std::vector<ProcessKey>& freed);

 private:
  std::optional<std::string> save();

  const Clock& clock_;
  StateDocument document_;

  mutable std::mutex mutex_;
  std::map<PoolKey, Overrides> overrides_;
};

}  // namespace poolwatch::agent
