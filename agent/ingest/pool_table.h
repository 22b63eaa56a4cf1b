#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/clock.h"
#include "agent/ingest/snapshot.h"

namespace poolwatch::agent {

/// The processes, pools and breakers that the agent knows. To the limits, a breaker is a pool.
///
/// 1. A process has one index for as long as it is known, which is until kRetention after its
///    connection ended. No other process of its application has that index meanwhile.
/// 2. There are at most `max_pools` pools. One that is gone gives way to a live one.
/// 3. Likewise for `max_series`. New tags and thread-locals may fill only three quarters of it, so
///    that they keep no pool out.
/// 4. The lock is held only to swap or copy pointers, never while rendering.
class PoolTable {
 public:
  PoolTable(const Clock& clock, std::size_t max_pools, std::size_t max_series)
      : clock_(clock), max_pools_(max_pools), max_series_(max_series) {}

  /// Holds the index of a process that an earlier agent knew.
  void reserve(const ProcessSnapshot& process);

  struct Joined {
    ProcessKey key;
    /// The process's earlier connection, if that had not been seen to end.
    std::optional<LinkId> replaced;
  };
  Joined join(LinkId link, const wire::Hello& hello);
  void leave(LinkId link);

  struct Update {
    /// Null for a new pool.
    PoolPointer previous;
    PoolPointer current;
  };
  enum class Full : std::uint8_t { of_pools, of_series };
  /// Takes a report that has passed find_fault(), unless it is of a new pool and there is no room.
  /// It keeps a copy, and leaves `report` changed.
  std::variant<Update, Full> update(LinkId link, wire::PoolReport& report);
  ProcessSnapshot update(LinkId link, const wire::ProcessReport& report);

  /// Forgets what has been gone for kRetention, and returns the indexes that have become free.
  std::vector<ProcessKey> expire();

  Snapshot snapshot() const;
  std::vector<PoolPointer> live_pools_named(const std::string& name,
                                            Subject subject = Subject::pool) const;
  /// Every live pool and breaker.
  std::vector<PoolPointer> all_live() const;
  std::size_t max_pools() const { return max_pools_; }
  std::size_t max_series() const { return max_series_; }

  /// Rises whenever a process joins, leaves or is forgotten.
  std::uint64_t membership_version() const;

 private:
  struct Process {
    ProcessSnapshot facts;
    std::uint32_t pid = 0;
    std::optional<LinkId> link;
    std::map<std::pair<Subject, std::string>, PoolPointer> pools;
  };
  using Processes = std::map<ProcessKey, Process>;

  Process& find_or_add(const wire::Hello& hello);
  void disconnect(Process& process);
  Processes::iterator forget(Processes::iterator process);
  void forget_longest_gone_process();
  bool forget_longest_gone_pool(const PoolPointer& spared);
  void uncount(const PoolSnapshot& pool);

  const Clock& clock_;
  const std::size_t max_pools_;
  const std::size_t max_series_;

  mutable std::mutex mutex_;
  Processes processes_;
  std::map<LinkId, Process*> connected_;
  std::vector<ProcessKey> freed_;
  std::size_t pool_count_ = 0;
  std::size_t live_pool_count_ = 0;
  std::size_t series_count_ = 0;
  std::uint64_t membership_version_ = 0;
};

}  // namespace poolwatch::agent
