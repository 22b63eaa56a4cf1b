#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace poolwatch {

/// What happens to a task when no worker is free or can start, and the queue has no room.
enum class WhenFull : std::uint8_t {
  /// post() and submit() throw Rejected.
  reject,
  /// The submitter runs the task, which slows it down to the pool's pace.
  caller_runs,
  /// The submitter waits for room. If it is the pool's own last worker that is not waiting, its
  /// task is queued above capacity instead, since nobody else could make room.
  block,
  /// The oldest task of the lowest priority is rejected to make room, unless the new one ranks
  /// lower.
  drop_oldest,
};

/// The settings that change while a pool runs. ExecutorOptions explains each. In reconfigure(), a
/// field that is left unset keeps its value.
struct Settings {
  std::optional<std::int64_t> core_threads = {};
  std::optional<std::int64_t> max_threads = {};
  std::optional<std::int64_t> queue_capacity = {};
  std::optional<std::int64_t> grow_threshold = {};
  std::optional<std::chrono::nanoseconds> keep_alive = {};
  std::optional<WhenFull> when_full = {};
  std::optional<std::chrono::nanoseconds> queue_timeout = {};
  std::optional<std::chrono::nanoseconds> stuck_after = {};
  std::optional<std::chrono::nanoseconds> latency_objective = {};
  std::optional<std::int64_t> prestart_threads = {};
  std::optional<double> rate_limit = {};
  std::optional<std::chrono::nanoseconds> rate_warm_up = {};
  std::optional<double> tag_rate_limit = {};
  std::optional<std::int64_t> overload_percent = {};

  bool operator==(const Settings&) const = default;
};

/// What no operator, policy or agent may cross. The defaults let them size the pool, but not change
/// what the code around it can rely on.
struct Bounds {
  /// Set it to what the tasks' resources allow, such as the size of a database's connection pool.
  /// Default: 1,024, or the code's own value if larger; but a pool written with one thread stays
  /// serial.
  std::optional<std::int64_t> max_threads = {};

  /// Default: 1,000,000, or the code's own value if larger.
  std::optional<std::int64_t> queue_capacity = {};

  /// The policies that the code can cope with besides its own. Each one changes whether submitting
  /// throws, blocks, runs the task inline or loses an older one.
  std::vector<WhenFull> when_full = {};

  /// Whether a pool written without a `queue_timeout` may be given one, and so drop accepted work.
  bool queue_timeout = false;

  /// Whether `rate_limit`, `rate_warm_up` and `tag_rate_limit` may be changed. Default: yes if the
  /// code sets a limit itself, or already copes with what one does, as under `reject` and `block`.
  /// Under `caller_runs` it would make submitting wait, and under `drop_oldest` throw.
  std::optional<bool> rate_limits = {};
};

}  // namespace poolwatch
