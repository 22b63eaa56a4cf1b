// Which pool is worst. `poolwatch top` and the console both take their order from here.

#include <algorithm>
#include <array>
#include <map>

#include "agent/console/views.h"
#include "agent/metrics/recent_window.h"

namespace poolwatch::agent {
namespace {

// The defaults of the alert rules.
constexpr double kFillingQueue = 0.7;
constexpr double kHighWater = 0.8;
constexpr double kSlowShare = 0.01;

struct PoolState {
  const char* name;
  const char* severity;
  bool holds;
  /// Orders the pools that are in this state.
  double degree;
};

/// Worst first: by the rank of the state, then by its degree, negated.
using OverviewRows = std::multimap<std::pair<std::ptrdiff_t, double>, Json::Value>;

/// 0 where it is unknown, which no state takes for trouble.
double share_of(std::uint64_t part, double whole) {
  return whole > 0 ? static_cast<double>(part) / whole : 0;
}

/// Worst first, as on the Grafana boards. The last always holds.
auto pool_states(const wire::PoolReport& report, const Activity& recent, Duration age) {
  const auto setting = [&](std::string_view name) {
    return static_cast<double>(setting_in_effect(report, name).value_or(0));
  };
  const wire::Gauges& gauges = report.gauges();
  const bool fresh = age < kStaleReport;
  const double patience = setting("stuck_after") / 1e9;
  const bool stalled = patience > 0 && gauges.oldest_queued_task_seconds() > patience &&
                       recent.seconds > 0 && recent.completed == 0;
  const double fill = share_of(gauges.queue_size(), setting("queue_capacity"));
  const double water = share_of(gauges.active_threads(), setting("max_threads"));
  const double slow_runs = share_of(recent.slow_runs, static_cast<double>(recent.completed));
  const double slow_waits = share_of(recent.slow_waits, static_cast<double>(recent.completed));
  const bool working =
      recent.completed + recent.rejected + gauges.active_threads() + gauges.queue_size() > 0;
  return std::to_array<PoolState>({
      {"stalled", "critical", fresh && stalled, gauges.oldest_queued_task_seconds()},
      {"rejecting", "critical", fresh && recent.lost > 0, share_of(recent.lost, recent.seconds)},
      {"not_reporting", "critical", !fresh, to_seconds(age)},
      {"stuck_tasks", "warning", gauges.stuck_tasks() > 0, gauges.oldest_running_task_seconds()},
      {"queue_filling", "warning", fill > kFillingQueue, fill},
      {"caller_runs", "warning", recent.caller_runs > 0,
       share_of(recent.caller_runs, recent.seconds)},
      {"slow_tasks", "warning", slow_runs > kSlowShare, slow_runs},
      {"long_waits", "warning", slow_waits > kSlowShare, slow_waits},
      {"saturated", "warning", water > kHighWater, water},
      {"leaking", "warning", recent.leaks > 0, share_of(recent.leaks, recent.seconds)},
      // The peak, unlike the level, does not reshuffle the list each second.
      {"ok", "ok", working, share_of(gauges.active_threads_peak(), setting("max_threads"))},
      {"new", "none", recent.seconds == 0, 0},
      {"idle", "none", true, 0},
  });
}

void add_present_values(const PoolSnapshot& pool, const Activity& recent, Json::Value& row) {
  const wire::Gauges& gauges = pool.report().gauges();
  if (gauges.has_active_threads()) row["active"] = gauges.active_threads();
  if (gauges.has_queue_size()) row["queued"] = gauges.queue_size();
  if (gauges.has_stuck_tasks()) row["stuck"] = gauges.stuck_tasks();
  for (const char* name : {"max_threads", "queue_capacity"}) {
    if (const auto value = setting_in_effect(pool.report(), name)) row[name] = *value;
  }
  if (recent.seconds > 0) {
    row["completed_per_second"] = share_of(recent.completed, recent.seconds);
    row["rejected_per_second"] = share_of(recent.rejected, recent.seconds);
  }
  const wire::Counters& earlier = pool.window_start->report.counters();
  const wire::Counters& later = pool.report().counters();
  if (const auto wait = quantile_between(earlier.wait(), later.wait(), 0.99)) {
    row["wait_p99_seconds"] = *wait;
  }
  if (const auto run = quantile_between(earlier.run(), later.run(), 0.99)) {
    row["run_p99_seconds"] = *run;
  }
}

void add_overview_row(const PoolSnapshot& pool, const Activity& recent, Instant now,
                      OverviewRows& rows) {
  const Duration age = now - pool.latest->taken_at;
  const auto states = pool_states(pool.report(), recent, age);
  const auto state = std::ranges::find_if(states, &PoolState::holds);
  Json::Value& row =
      rows.emplace(std::pair(state - states.begin(), -state->degree), Json::objectValue)->second;
  row["application"] = pool.process.application;
  row["process_index"] = pool.process.index;
  row["pool"] = pool.name;
  row["state"] = state->name;
  row["severity"] = state->severity;
  row["report_age_seconds"] = to_seconds(age);
  if (age < kStaleReport) add_present_values(pool, recent, row);
}

}  // namespace

Json::Value overview_json(const Snapshot& snapshot, const Selector& selector,
                          const History& history) {
  OverviewRows rows;
  for (const PoolPointer& pool : snapshot.pools) {
    if (pool->live() && selector.matches(*pool)) {
      add_overview_row(*pool, history.recent(*pool), snapshot.taken_at, rows);
    }
  }
  Json::Value body;
  Json::Value& pools = body["pools"] = Json::arrayValue;
  for (auto& [place, row] : rows) pools.append(std::move(row));
  return body;
}

}  // namespace poolwatch::agent
