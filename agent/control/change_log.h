#pragma once

#include <json/value.h>

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/control/layer_source.h"
#include "agent/control/overrides.h"
#include "agent/ingest/snapshot.h"
#include "agent/state/state_document.h"

namespace poolwatch::agent {

struct Change {
  /// "manual", "code", "expiry", or another source of layers.
  std::string source;
  /// For a manual change: "resize", "reset" or "restore".
  std::string action;
  PoolKey key;
  std::vector<std::uint32_t> process_indexes;
  /// From settings_difference().
  Json::Value difference;
  std::optional<Duration> ttl;
  std::string reason;
  std::string preset = {};
};

/// How often the pool says that this source has changed it.
std::uint64_t changes_from(const PoolSnapshot& pool, std::string_view source);

/// The latest changes, in memory and in changes.json. Manual changes have an allowance of their
/// own, and so have autotune's: what changes all the time cannot push out what an operator did.
/// Processes that change alike at one time share an entry, so a large fleet fills it no sooner.
class ChangeLog {
 public:
  static constexpr std::size_t kAllowance = 250;

  ChangeLog(StateDirectory& state, const Clock& clock);

  /// These two do not touch the disk.
  void record(const Change& change);
  /// Records what changed between two reports, unless it was manual. `sources` give the reason.
  void observe(const PoolSnapshot& previous, const PoolSnapshot& current,
               std::span<const LayerSource* const> sources);

  /// Oldest first, as the API shows them.
  Json::Value entries() const;

  void save_if_changed();

 private:
  struct Recent {
    Change change;
    Instant at;
    WallTime time;
  };
  /// Kept as text: every resize saves the whole log, and must not pay to encode it again.
  struct Entry {
    /// Whose allowance it counts against.
    std::string_view account;
    std::string line;
    /// While other processes may yet come to share it.
    std::unique_ptr<Recent> recent = {};
  };

  bool share_entry(const Change& change);
  void append(const Json::Value& entry);
  std::vector<std::string> lines() const;

  const Clock& clock_;
  StateDocument document_;

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  bool unsaved_ = false;
};

}  // namespace poolwatch::agent
