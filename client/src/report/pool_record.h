#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "client/src/measure/ledger.h"
#include "client/src/measure/peak_window.h"
#include "client/src/measure/time_split.h"
#include "client/src/report/backlog_watch.h"
#include "client/src/report/watched_pool.h"
#include "client/src/tuning/layers.h"

namespace poolwatch::internal {

/// All that the agent is told of one pool name.
struct PoolReport {
  contract::Subject subject = contract::Subject::pool;
  std::string name;
  bool is_probe = false;
  std::uint64_t generation = 0;
  std::optional<TimePoint> ended_at;
  TimePoint taken_at;
  Configuration configuration;
  Reading reading;
  BreakerReading breaker;
  Load peak;
  ByState thread_seconds;
  SamplingFaults sampling_faults;
  Ledger::Snapshot ledger;
  std::map<std::string, std::uint64_t> config_changes;
};

struct LayersCommand {
  std::vector<Layer> layers;
  bool dry_run = false;
  std::string source;
  bool status_only = false;
};

struct Answer {
  std::optional<Refusal> refusal;
  Configuration before = {};
  Configuration after = {};
  /// Whether to leave those two out of the reply.
  bool status_only = false;
};

/// What belongs to a pool's name rather than to one pool: its counters and the layers above its
/// code. Both carry on when the pool is recreated. A breaker has one too. Any thread may call it.
///
/// 1. `configuration_` is what the live pool has in effect: it changes only after apply() returned.
/// 2. A pool may still be counting after its owner is gone (a Probe's tasks, an Executor destroyed
///    by its own task). It stays in `ending_` until nothing else holds it.
class PoolRecord {
 public:
  explicit PoolRecord(std::string name, contract::Subject subject = contract::Subject::pool)
      : subject_(subject), name_(std::move(name)) {}

  contract::Subject subject() const { return subject_; }
  const std::string& name() const { return name_; }
  const std::shared_ptr<Ledger>& ledger() const { return ledger_; }

  void attach(std::shared_ptr<WatchedPool> pool, CodeLayer code);
  /// The caller has let go of the pool.
  void detach();

  /// Returns the new code layer. Throws std::invalid_argument, or what the pool throws.
  CodeLayer reconfigure(const SettingValues& changes);
  SettingValues settings() const;
  Answer obey(const LayersCommand& command, TimePoint now);

  /// Ends layers whose time has come, and returns when the next one's will.
  TimePoint expire_layers(TimePoint now);
  /// Keeps the windows moving; about once a second, agent or not. Returns whether the pool has had
  /// work since the last time.
  bool tick(TimePoint now);
  enum class Backlog : std::uint8_t { unwatched, no_news, news };
  /// For a BacklogWatch, each of its intervals.
  Backlog watch_backlog(TimePoint now);
  void add_looks(const ByState& looks, SamplingFaults faults);
  PoolReport report(TimePoint now);
  /// Of the live pool.
  std::vector<RunningTask> running();

  /// Whether there is news that should not wait for the next round of reports.
  bool take_news() { return has_news_.exchange(false); }
  void mark_news() { has_news_.store(true); }

 private:
  using Locked = std::unique_lock<std::mutex>;

  Locked lock() const;
  void note_peak(TimePoint now, Load peak);
  void put_into_effect(Configuration configuration, const std::string& source);
  /// Returns those that are finished, to be destroyed outside the lock.
  std::vector<std::shared_ptr<WatchedPool>> fold_ended();

  const contract::Subject subject_;
  const std::string name_;
  const std::shared_ptr<Ledger> ledger_ = std::make_shared<Ledger>();
  std::atomic<bool> has_news_{false};
  /// The thread that holds the mutex and may be in one of a Probe's callbacks.
  std::atomic<std::thread::id> calling_host_;

  mutable std::mutex mutex_;
  std::shared_ptr<WatchedPool> live_;
  std::vector<std::shared_ptr<WatchedPool>> ending_;
  std::uint64_t generation_ = 0;
  std::optional<TimePoint> ended_at_;
  CodeLayer code_;
  Configuration configuration_;
  /// Layers that a new Probe is yet to be given.
  std::vector<Layer> inherited_;
  std::map<std::string, std::uint64_t> config_changes_ = {
      {"schedule", 0}, {"autotune", 0}, {"degradation", 0}};
  Totals carried_;
  BreakerReading carried_breaker_;
  Totals last_reported_;
  PeakWindow peaks_;
  bool has_worked_ = false;
  BacklogWatch backlog_watch_;
  TimeSplit time_split_;
  SamplingFaults sampling_faults_;
};

}  // namespace poolwatch::internal
