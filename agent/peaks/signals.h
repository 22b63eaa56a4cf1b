#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/peaks/rule_state.h"

namespace poolwatch::agent {

/// A report older than this says nothing about the present.
inline constexpr std::chrono::seconds kSignalLife{5};

/// What degradation rules measure in one process.
///
/// What a level's own presets turn away is never an error, or the level would hold itself up, and
/// one level would bring about the next. It counts as shedding.
class ProcessSignals {
 public:
  /// Call it about once a second, with the process's live pools and breakers.
  void observe(const ProcessSnapshot& process, const std::vector<PoolPointer>& members,
               Instant now);

  /// Of the worst pool or breaker that the rule is about. Nothing if the reports are stale.
  std::optional<SignalSample> sample(const DegradationRule& rule) const;

 private:
  /// What happened between two reports.
  struct Step {
    Instant at;
    double ended = 0;
    double errors = 0;
    double offered = 0;
    double shed = 0;
  };
  /// A pool or a breaker.
  struct Source {
    PoolPointer last;
    /// Oldest first.
    std::vector<Step> steps;

    double error_percent(std::int64_t minimum_tasks) const;
  };

  static Step pool_step(const PoolSnapshot& before, const PoolSnapshot& after,
                        bool breaker_degraded);
  static Step breaker_step(const PoolSnapshot& before, const PoolSnapshot& after,
                           bool pool_degraded);
  void observe_cpu(const wire::ProcessCpu& cpu);

  bool fresh_ = false;
  bool shedding_ = false;
  std::optional<wire::ProcessCpu> cpu_;
  double cpu_percent_ = 0;
  std::map<std::pair<Subject, std::string>, Source> sources_;
};

}  // namespace poolwatch::agent
