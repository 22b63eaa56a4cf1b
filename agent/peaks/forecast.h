#pragma once

#include <optional>
#include <string>

#include "agent/advice/plan.h"
#include "agent/policy/schedule.h"

namespace poolwatch::agent {

/// A rate that one pool is to expect for a time.
struct Forecast {
  /// Tasks a second, in each process.
  double rate = 0;
  std::optional<std::int64_t> max_threads;
  TimeSpan span;
  /// The schedule's name, or the operator's reason.
  std::string reason;
};

/// One that was given through the API.
struct ManualForecast {
  PoolKey key;
  Forecast forecast;
  Duration lead = {};

  static ManualForecast read(const Json::Value& item, const Clock& clock);
  Json::Value write(const Clock& clock) const;
};

/// What a pool's tasks take, smoothed. Time spent waiting for a CPU or a mutex is left out: more
/// threads would only add to it.
class TaskCost {
 public:
  static constexpr std::uint64_t kLeastTasks = 20;

  /// The first figure is of all that the pool has run, so a new agent has one at once.
  void observe(const PoolSnapshot& pool);

  std::optional<double> seconds() const { return seconds_; }
  /// The share of that time which is not on a CPU, where that is measured.
  std::optional<double> blocking() const;

 private:
  std::optional<double> seconds_;
  std::optional<double> cpu_seconds_;
  /// The running totals at the last figure.
  Instant taken_at_;
  std::uint64_t tasks_ = 0;
  double task_seconds_ = 0;
  wire::ThreadSeconds split_;
};

/// The size that a forecast gives one pool.
///
/// 1. It follows the task time only in steps of over a tenth up or a fifth down, half a minute
///    apart.
/// 2. A task time that rises can at most double it. If an upstream is what makes tasks slow, more
///    threads make them slower still, and the size would run away.
class ForecastSize {
 public:
  /// `input` has the rate, the task time and the limits.
  void update(const PlanInput& input, Instant now);

  /// Its `threads` is the size.
  const Plan& plan() const { return plan_; }

 private:
  PlanInput asked_;
  Plan plan_;
  std::int64_t first_threads_ = 0;
  Instant sized_at_;
};

}  // namespace poolwatch::agent
