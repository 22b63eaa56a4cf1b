#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "agent/peaks/signals.h"
#include "agent/policy/policy.h"

namespace poolwatch::agent {

/// How one rule stands in one process.
struct RuleStatus {
  std::uint32_t level = 0;
  Signal signal = Signal::cpu;
  bool holds = false;
  std::optional<SignalSample> sample;
  /// How long the signal must be low before the rule ends.
  Duration wait = {};
};

/// The level that the policy's rules give one process: that of the highest which holds.
class ProcessLevel {
 public:
  /// Rules up to `inherited` hold at first, as they may have for the agent before this one.
  explicit ProcessLevel(std::uint32_t inherited) : inherited_(inherited) {}

  /// Call it about once a second, with the process's live pools and breakers.
  void step(const Policy& policy, const ProcessSnapshot& process,
            const std::vector<PoolPointer>& members, Instant now);

  std::uint32_t level() const { return level_; }
  /// What brought the level about.
  const std::string& cause() const { return cause_; }
  const std::vector<RuleStatus>& rules() const { return statuses_; }

 private:
  /// A rule keeps its state through an edit of the policy, of its own thresholds too. The last
  /// member tells apart rules that are otherwise alike.
  using RuleKey = std::tuple<std::uint32_t, Signal, std::string, std::size_t>;

  std::uint32_t inherited_;
  Instant stepped_at_;
  ProcessSignals signals_;
  std::map<RuleKey, RuleState> states_;
  std::vector<RuleStatus> statuses_;
  std::uint32_t level_ = 0;
  std::string cause_;
};

/// Those of all rules up to `level`, lowest first.
std::vector<std::string> presets_at(const Policy& policy, const std::string& application,
                                    std::uint32_t level);

}  // namespace poolwatch::agent
