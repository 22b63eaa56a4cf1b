#pragma once

#include <optional>

#include "agent/policy/degradation_rule.h"

namespace poolwatch::agent {

/// One look at a rule's signal.
struct SignalSample {
  double percent = 0;
  /// What it would be without the help of the level's presets, as far as that can be told.
  double unaided_percent = 0;
  /// Whether those presets are turning work away, which keeps every signal low.
  bool shedding = false;
};

/// Whether one rule holds for one process.
///
/// 1. It begins to hold once the signal has been above the threshold for `rise_after`, and ends
///    once it has been below `recover_below` for the wait. Between the two nothing changes.
/// 2. The wait is `recover_after`. If the rule returns soon after it ended, the level was what kept
///    the signal low, and the next wait is four times as long, up to kMostPatience times.
/// 3. Time in which work is shed counts only towards that longest wait. It must end some time: a
///    limit below the everyday load would shed for ever.
class RuleState {
 public:
  static constexpr int kMostPatience = 16;

  explicit RuleState(bool holds = false) : holds_(holds) {}

  /// Without a sample, as when reports are stale, the verdict stays and all counting starts anew.
  void step(const Trigger& trigger, const std::optional<SignalSample>& sample, Instant now);

  bool holds() const { return holds_; }
  Duration wait(const Trigger& trigger) const { return trigger.recover_after * patience_; }

 private:
  /// Time for which something has been so. Time for which it is not takes back half as much again,
  /// so that one odd sample does not start the count again, and noise does not add up.
  class Spell {
   public:
    bool has_lasted(Duration needed, bool is_so, Duration since_last);

   private:
    Duration credit_ = {};
    bool was_so_ = false;
  };

  bool holds_;
  int patience_ = 1;
  std::optional<Instant> ended_at_;
  Instant sampled_at_;
  /// Towards the other verdict.
  Spell turning_;
  Spell low_even_if_shedding_;
};

}  // namespace poolwatch::agent
