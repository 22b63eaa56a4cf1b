#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "agent/advice/observation.h"
#include "proto/settings.h"

/// What one observation shows by itself.
namespace poolwatch::agent::symptom {

inline constexpr double kHeadroom = 1.2;
/// From this share on, a kind of waiting is what the pool is about.
inline constexpr double kMajorShare = 0.3;

/// The share by which two throughputs must differ to count: more if chance could explain it.
inline double margin_between(const Observation& a, const Observation& b) {
  return std::max(0.07, 2 * std::hypot(a.sampling_error, b.sampling_error));
}

inline bool does_as_much(const Observation& seen, const Observation& other) {
  return seen.completed >= (1 - margin_between(seen, other)) * other.completed;
}

inline bool differ_by(double factor, double a, double b) {
  return a > b * factor || b > a * factor;
}

/// Rounded up, but not for a measuring error.
inline std::int64_t whole_threads(double threads) {
  return static_cast<std::int64_t>(
      std::clamp(std::ceil(threads - 0.15), 1.0, static_cast<double>(contract::kMostThreads)));
}

/// The size that carries so many busy threads with ease.
inline std::int64_t enough_for(double busy) { return whole_threads(kHeadroom * busy + 0.5); }

inline TimeShares shares_of(const Observation& seen) { return seen.shares.value_or(TimeShares{}); }

/// Waiting with other threads on something that is not a mutex.
inline double shared_share(const Observation& seen) {
  return shares_of(seen).contended.value_or(0) - shares_of(seen).on_mutex;
}

/// Whether there was more work than the threads could do.
inline bool is_saturated(const Observation& seen) {
  // A queue that is only seen by chance has short waits. A second is not short, however long a lock
  // makes the tasks.
  const bool backlog =
      seen.queued_share >= 0.8 && seen.mean_wait_seconds >= std::min(seen.task_seconds(), 1.0);
  const auto size = static_cast<double>(seen.size);
  const bool always_queued =
      seen.queued_share > 0.99 && seen.mean_wait_seconds >= 0.1 * seen.task_seconds();
  return seen.busy >= 0.97 * size || (backlog && seen.busy >= 0.7) ||
         (seen.busy >= 0.85 * size && (always_queued || seen.rejected > 0.01 * seen.offered));
}

inline bool bursts_suffer(const Observation& seen) {
  return seen.slow_wait_share > 0.01 || seen.rejected > 0.01 * seen.offered;
}

inline bool mostly_fails(const Observation& seen) { return seen.failed >= 0.5 * seen.completed; }

/// Whether the tasks computed in one and slept in the other. What they queue for is left out, since
/// that moves with the size.
inline bool work_differs(const Observation& a, const Observation& b) {
  const auto own_time = [](const Observation& seen) {
    return shares_of(seen).cpu.value_or(0) + shares_of(seen).blocked.value_or(0);
  };
  const auto computing = [&](const Observation& seen) {
    return shares_of(seen).cpu.value_or(0) / own_time(seen);
  };
  const auto is_seen = [&](const Observation& seen) { return own_time(seen) * seen.busy >= 0.5; };
  return is_seen(a) && is_seen(b) && std::abs(computing(a) - computing(b)) > 0.5;
}

/// Of two observations at one size.
inline bool tasks_differ(const Observation& a, const Observation& b) {
  return differ_by(1.4, a.task_seconds(), b.task_seconds()) || work_differs(a, b);
}

/// The threads that were really in play.
inline std::int64_t width_of(const Observation& seen) {
  return seen.busy >= 0.85 * static_cast<double>(seen.size) ? seen.size : whole_threads(seen.busy);
}

inline bool lacks_cpu(const Observation& seen) {
  const TimeShares shares = shares_of(seen);
  const double runnable = shares.runnable.value_or(0);
  if (runnable >= 0.4 && runnable * seen.busy >= 0.75) return true;
  return seen.cpu && seen.cpu->used >= 0.88 * seen.cpu->usable &&
         (runnable >= 0.05 || shares.cpu.value_or(0) >= 0.5);
}

/// Of a pool that lacks CPU: other processes have what this one may use.
inline bool is_crowded_out(const Observation& seen) {
  return seen.cpu && seen.cpu->used < 0.7 * seen.cpu->usable;
}

/// The threads that were on a CPU or blocked: the rest only queued for one. But among other
/// processes, fewer threads would only get a smaller share.
inline std::int64_t threads_that_fill_the_cpus(const Observation& seen) {
  if (is_crowded_out(seen)) return width_of(seen);
  const TimeShares shares = shares_of(seen);
  const double useful = seen.busy * (1 - shares.runnable.value_or(0) - shares.on_mutex);
  const bool blocks = seen.busy * shares.cpu.value_or(0) < 0.8 * useful;
  const std::int64_t cpus = seen.cpu ? whole_threads(seen.cpu->usable) : 1;
  return std::min(std::max(whole_threads(useful * (blocks ? kHeadroom : 1)), cpus), width_of(seen));
}

}  // namespace poolwatch::agent::symptom
