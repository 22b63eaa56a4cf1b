#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agent/advice/diagnosis.h"
#include "agent/autotune/leeway.h"
#include "agent/autotune/lessons.h"
#include "agent/autotune/trial.h"

namespace poolwatch::agent {

/// Chooses one pool's size. It has no clock, lock or socket: time is that of the reports.
/// docs/autotune.md has the rules.
///
/// 1. The advisor says where to go, and a Trial whether it helped. There is one trial at a time.
/// 2. A step that failed is taken back, and no later one goes as far until the load changes.
/// 3. size() is within the leeway.
class Tuner {
 public:
  /// `size` is what the pool has now.
  Tuner(std::int64_t size, const Leeway& leeway, Instant now);

  void fit(const Leeway& leeway, Instant now);
  /// A report, and the size that the pool had at it.
  void record(const LoadPoint& point, std::int64_t reported_size);
  /// In place of record(), while something else sets the size.
  void pause(Instant now);

  std::int64_t size() const { return size_; }
  const Leeway& leeway() const { return leeway_; }
  bool is_trying() const { return trial_.has_value(); }
  /// Why size() is what it is. Empty if it has never moved.
  const std::string& reason() const { return reason_; }
  /// What it made of the load last.
  const std::string& note() const { return note_; }
  std::uint64_t kept() const { return kept_; }
  std::uint64_t reverted() const { return reverted_; }

 private:
  /// A stretch in which the pool could have done with fewer threads.
  struct Calm {
    Instant since;
    double busiest = 0;
  };

  void forget();
  void move_to(std::int64_t size, std::string reason, Instant now);
  void begin_trial(const Observation& before, std::int64_t threads, const std::string& why);
  void end_trial(const Trial::Finding& finding, Instant now);
  bool notice_change(const Observation& now);
  bool meet_surge();
  void follow_advice(const Observation& now);
  bool look_again_below(const Observation& now);
  void give_back(Instant now);
  bool is_settled(const Observation& now, bool advised_to_stay);
  Diagnosis advice_on(const Observation& now, std::optional<double> catch_up_seconds = {}) const;
  std::int64_t lowest_step() const;
  std::int64_t step_towards(std::int64_t wanted, const Observation& now) const;

  Leeway leeway_;
  std::int64_t size_;
  RecentLoad load_;
  std::optional<Trial> trial_;
  Lessons lessons_;
  Instant last_step_;
  /// A saturated pool, when the advice was first to stay as it is.
  std::optional<Observation> settled_;
  /// The first window at this size, against which a change of the tasks shows.
  std::optional<Observation> first_at_size_;
  /// The latest window at any size, while the tasks are the same.
  std::optional<Observation> known_;
  /// Since when the advice has been to move, and whether up.
  std::optional<std::pair<Instant, bool>> urged_;
  std::optional<Calm> calm_;
  Duration calm_needed_;
  /// Growth goes by a short look, and may be put right once by less than is otherwise worth a step.
  bool has_grown_ = false;
  std::optional<Instant> gave_back_at_;

  std::string reason_;
  std::string note_;
  std::uint64_t kept_ = 0;
  std::uint64_t reverted_ = 0;
};

}  // namespace poolwatch::agent
