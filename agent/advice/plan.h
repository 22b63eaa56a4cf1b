#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace poolwatch::agent {

/// What is expected of a pool that has had no traffic yet.
struct PlanInput {
  /// Tasks a second.
  double peak_rate = 0;
  double task_seconds = 0;
  /// The share of a task's time that is not on a CPU.
  std::optional<double> blocking = {};
  std::optional<double> cores = {};
  /// Each task holds one for all of its time.
  std::optional<std::int64_t> connections = {};
  std::optional<std::int64_t> max_threads = {};
  double objective_seconds = 0.5;
  double stack_bytes = 8 << 20;
};

struct Plan {
  /// By Little's law.
  double busy_threads = 0;
  std::int64_t threads = 0;
  std::int64_t queue_capacity = 0;
  bool serves_peak = false;
  /// Tasks a second, with those threads and the limits given.
  double most_rate = 0;
  double stack_bytes = 0;
  std::string summary;
  std::vector<std::string> evidence;
};

Plan make_plan(const PlanInput& input);

}  // namespace poolwatch::agent
