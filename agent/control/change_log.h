#pragma once

#include <json/value.h>

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agent/control/overrides.h"
#include "agent/ingest/snapshot.h"
#include "agent/state/state_document.h"

namespace poolwatch::agent {

struct Change {
  /// "manual", "code", "expiry", or another source of layers.
  std::string source;
  /// For a manual change: "resize" or "reset".
  std::string action;
  PoolKey key;
  std::vector<std::uint32_t> process_indexes;
  /// From settings_difference().
  Json::Value difference;
  std::optional<Duration> ttl;
  std::string reason;
};

/// The latest changes, in memory and in changes.json. Manual changes have an allowance of their
/// own, so that code which reconfigures all the time cannot push out what an operator did.
class ChangeLog {
 public:
  static constexpr std::size_t kAllowance = 250;

  ChangeLog(StateDirectory& state, const Clock& clock);

  /// These two do not touch the disk.
  void record(const Change& change);
  /// Records what the application's code, or an expiry, changed between two reports.
  void observe(const PoolSnapshot& previous, const PoolSnapshot& current);

  /// Oldest first, as the API shows them.
  Json::Value entries() const;

  void save_if_changed();

 private:
  /// Kept as text: every resize saves the whole log, and must not pay to encode it again.
  struct Entry {
    bool manual = false;
    std::string line;
  };

  void append(const Json::Value& entry);
  std::vector<std::string> lines() const;

  const Clock& clock_;
  StateDocument document_;

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::size_t manual_count_ = 0;
  bool unsaved_ = false;
};

}  // namespace poolwatch::agent
