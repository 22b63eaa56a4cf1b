#include "agent/advice/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agent/advice/phrases.h"
#include "agent/control/settings_json.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

using contract::SettingId;
using contract::SettingValues;

constexpr double kFewestTasks = 5;

void describe_load(const Observation& now, Advice& advice) {
  advice.evidence.push_back(
      fmt::format("Over the last {}, {} tasks a second came, {} were completed and {} rejected.",
                  phrase::time(now.seconds), phrase::number(now.offered),
                  phrase::number(now.completed), phrase::number(now.rejected)));
  std::string threads =
      fmt::format("Busy threads averaged {} of {}", phrase::number(now.busy), now.size);
  if (now.completed > 0) {
    threads += fmt::format("; a task waited {} and ran {}", phrase::time(now.mean_wait_seconds),
                           phrase::time(now.task_seconds()));
  }
  advice.evidence.push_back(threads + ".");
  if (now.shares) {
    std::string parts;
    for (const auto& [share, what] : {std::pair(now.shares->cpu, "on a CPU"),
                                      {now.shares->runnable, "waiting for one"},
                                      {now.shares->contended, "contended"},
                                      {now.shares->blocked, "blocked"}}) {
      if (share)
        parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", phrase::percent(*share), what);
    }
    advice.evidence.push_back("Time in tasks: " + parts + ".");
  } else if (now.busy > 0) {
    advice.not_measured.emplace_back(
        "What tasks spend their time on: no sample has found one running.");
  }
  if (now.cpu) {
    advice.evidence.push_back(
        fmt::format("The process used {} of its {} CPUs{}.", phrase::number(now.cpu->used),
                    phrase::number(now.cpu->usable),
                    now.cpu->throttled >= 0.01 ? ", and was throttled by its quota" : ""));
  } else {
    advice.not_measured.emplace_back("The process's use of CPU: its client does not report it.");
  }
}

void describe_gaps(const wire::PoolReport& pool, const SettingValues& current, Advice& advice) {
  for (const std::string& fault : pool.counters().thread_seconds().faults()) {
    advice.not_measured.push_back("Part of what tasks spend their time on: " + printable(fault) +
                                  ".");
  }
  if (!current[SettingId::max_threads]) {
    advice.not_measured.emplace_back(
        "The pool's size: its probe has no max_threads, so the most active threads stand in.");
  }
}

void choose_settings(const Observation& now, const Diagnosis& found, std::int64_t threads,
                     const SettingValues& current, const SettingValues& bounds,
                     std::int64_t queue_peak, Advice& advice) {
  SettingValues& chosen = advice.settings;
  const bool keeps_up = found.verdict == Verdict::oversized || found.verdict == Verdict::healthy;
  chosen[SettingId::max_threads] = threads;
  chosen[SettingId::core_threads] =
      keeps_up ? std::min(threads, static_cast<std::int64_t>(std::ceil(now.busy))) : threads;
  // Long enough for a thread beyond core to outlast the gaps between its tasks.
  const std::chrono::seconds keep_alive(
      std::lround(std::clamp(10 * now.task_seconds(), 60.0, 3600.0)));
  chosen[SettingId::keep_alive] = Duration(keep_alive).count();

  // The queue holds what the threads can start within the latency objective.
  const double objective = to_seconds(Duration(current[SettingId::latency_objective].value_or(0)));
  const double rate =
      found.throughput * static_cast<double>(threads) / static_cast<double>(found.threads);
  const auto most =
      static_cast<double>(bounds[SettingId::queue_capacity].value_or(contract::kMostQueued));
  const double capacity = std::floor(std::min(std::max(rate * objective, 1.0), most));
  const std::int64_t present = current[SettingId::queue_capacity].value_or(0);
  chosen[SettingId::queue_capacity] = present;
  if (present > 0 && now.task_seconds() >= objective) {
    advice.evidence.push_back(fmt::format(
        "A task takes longer than the objective of {}, so that says nothing of the queue.",
        phrase::time(objective)));
  } else if (present > 0) {
    // A queue that was never full keeps room for the bursts that it has had.
    const bool took_every_burst = now.rejected == 0 && queue_peak < present;
    chosen[SettingId::queue_capacity] =
        std::max(static_cast<std::int64_t>(capacity),
                 took_every_burst ? std::min(2 * queue_peak, present) : 0);
    advice.evidence.push_back(
        fmt::format("At {} tasks a second, a queue of {} is started within the objective of {}.",
                    phrase::number(rate), phrase::number(capacity), phrase::time(objective)));
  }
  for (const contract::SettingSpec& spec : contract::kSettings) {
    if (!current[spec.id]) chosen[spec.id].reset();
  }
}

}  // namespace

Advice advise(const wire::PoolReport& pool, const LoadEvidence& load) {
  const SettingValues current = values_of(pool.configuration().settings());
  const SettingValues bounds = values_of(pool.configuration().bounds());
  Advice advice;
  describe_gaps(pool, current, advice);
  if (!load.now) {
    advice.summary =
        "The pool has not been watched for long enough at this size; ask again in ten seconds.";
    return advice;
  }
  const Observation& now = *load.now;
  describe_load(now, advice);
  if (now.completed * now.seconds < kFewestTasks || now.busy <= 0) {
    advice.summary =
        now.busy >= 0.5
            ? "Hardly any task has ended; `poolwatch stacks` shows what the threads are doing."
            : "The pool has had too little work to judge.";
    return advice;
  }

  const Diagnosis found = diagnose(load);
  const std::optional<std::int64_t> bound = bounds[SettingId::max_threads];
  const std::int64_t threads = std::min(found.threads, bound.value_or(found.threads));
  advice.verdict = found.verdict;
  advice.threads = threads;
  advice.is_trial = found.is_trial && threads != now.size;
  advice.is_actionable = bound.has_value() && threads != now.size;
  advice.summary = found.summary;
  advice.evidence.insert(advice.evidence.end(), found.reasons.begin(), found.reasons.end());
  if (threads < found.threads) {
    advice.summary +=
        fmt::format(" The application's bound of {} is what binds: the advice would be {}.",
                    threads, found.threads);
  } else if (!bound && threads != now.size) {
    advice.evidence.emplace_back(
        "The pool cannot be resized from outside, so the change belongs in its code.");
  }
  choose_settings(now, found, threads, current, bounds,
                  static_cast<std::int64_t>(pool.gauges().queue_size_peak()), advice);
  return advice;
}

}  // namespace poolwatch::agent
