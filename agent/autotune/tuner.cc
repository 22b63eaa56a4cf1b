#include "agent/autotune/tuner.h"

#include <fmt/core.h>

#include "agent/advice/phrases.h"
#include "agent/advice/symptoms.h"

namespace poolwatch::agent {
namespace {

/// No step multiplies or divides the size by more.
constexpr std::int64_t kLongestStep = 4;
/// A limit elsewhere can be lifted without any sign here, so lessons do not last for ever.
constexpr std::chrono::minutes kLessonsLast{10};
/// Advice must stand for two reports, so that the onset of a hang is not taken for more work.
constexpr std::chrono::milliseconds kAdviceStands{900};
constexpr std::chrono::seconds kTimeToSettle{3};
constexpr double kCatchUpSeconds = 0.5;
constexpr std::chrono::seconds kShortestCalm{15};
constexpr std::chrono::minutes kLongestCalm{16};

/// Whether the backlog will be gone in a few seconds as it is.
bool is_catching_up(const Observation& seen) {
  return seen.mean_queued > 0 && seen.rejected == 0 &&
         3 * (seen.completed - seen.offered) > seen.mean_queued;
}

std::string describe_step(const Diagnosis& advice, const Observation& seen) {
  return fmt::format("{}: {} tasks a second came and {} were completed, at {} each",
                     to_string(advice.verdict), phrase::number(seen.offered),
                     phrase::number(seen.completed), phrase::time(seen.task_seconds()));
}

}  // namespace

Tuner::Tuner(std::int64_t size, const Leeway& leeway, Instant now)
    : leeway_(leeway), size_(size), calm_needed_(kShortestCalm) {
  load_.restart(size_, now);
  fit(leeway, now);
}

void Tuner::fit(const Leeway& leeway, Instant now) {
  const Leeway old = std::exchange(leeway_, leeway);
  // Whoever raises the size below, as a schedule does, knows of load that is yet to come.
  const bool follows = size_ == old.own || leeway.own > std::max(size_, old.own);
  const std::int64_t wanted = follows ? leeway.own : size_;
  const std::int64_t size = std::clamp(wanted, leeway.least, leeway.most);
  if (size == size_ && leeway == old) return;
  // A trial could not be taken back to a size that is no longer allowed.
  trial_.reset();
  forget();
  calm_.reset();
  if (size == size_) return;
  move_to(size,
          size == wanted ? "the size below autotune has changed"
                         : fmt::format("the range is {} to {} threads", leeway.least, leeway.most),
          now);
}

void Tuner::pause(Instant now) {
  if (trial_) end_trial({Trial::Finding::Kind::moot, {}, "a higher layer took over"}, now);
  load_.restart(size_, now);
  urged_.reset();
  calm_.reset();
}

void Tuner::record(const LoadPoint& point, std::int64_t reported_size) {
  if (reported_size == size_) load_.add(point);
  if (trial_) {
    const auto finding = trial_->judge(load_, point.time);
    if (!finding) return;
    end_trial(*finding, point.time);
  }
  if (point.time - last_step_ >= kLessonsLast) forget();
  const std::optional<Observation> now = load_.window();
  if (now && notice_change(*now)) return;
  if (meet_surge()) return;
  if (now) {
    follow_advice(*now);
  } else {
    note_ = "Too few tasks have ended at this size to judge it.";
  }
  if (!trial_) give_back(point.time);
}

void Tuner::forget() {
  lessons_ = {};
  settled_.reset();
  last_step_ = {};
}

void Tuner::move_to(std::int64_t size, std::string reason, Instant now) {
  size_ = size;
  reason_ = std::move(reason);
  // New threads must get through a task, and old ones finish theirs.
  const std::chrono::duration<double> settling(known_ ? 2 * known_->task_seconds() : 0);
  load_.restart(size_, now + std::chrono::duration_cast<Duration>(settling));
  first_at_size_.reset();
  urged_.reset();
  settled_.reset();
}

void Tuner::begin_trial(const Observation& before, std::int64_t threads, const std::string& why) {
  const Instant now = before.ended_at;
  trial_ = Trial{before, threads, now};
  last_step_ = now;
  note_ = "It is checking whether the last step helped.";
  if (trial_->grows() || symptom::is_saturated(before)) {
    // Load that comes and goes keeps its threads for longer each time.
    if (const auto gave_back = std::exchange(gave_back_at_, std::nullopt)) {
      calm_needed_ = now - *gave_back < kLongestCalm / 2
                         ? std::min<Duration>(2 * calm_needed_, kLongestCalm)
                         : kShortestCalm;
    }
    calm_.reset();
  }
  move_to(threads, why, now);
}

void Tuner::end_trial(const Trial::Finding& finding, Instant now) {
  const Trial trial = *std::exchange(trial_, std::nullopt);
  const Observation& before = trial.before;
  const std::optional<Observation>& after = finding.after;
  if (finding.kind == Trial::Finding::Kind::helped) {
    ++kept_;
    lessons_.remember(before);
    has_grown_ = trial.grows();
    if (!symptom::is_saturated(before) || !after) return;
    // More threads do not make a task quicker, nor change its kind: something else did.
    const bool quicker = trial.grows() && 1.4 * after->task_seconds() < before.task_seconds();
    if (quicker || (after->seconds > 1.5 && symptom::work_differs(before, *after))) forget();
    // The advice has just been proved right, and need not stand again.
    urged_ = {now - kAdviceStands, trial.grows()};
    return;
  }
  ++reverted_;
  calm_.reset();
  move_to(
      before.size,
      fmt::format("took back the step to {}: {}", phrase::threads(trial.threads), finding.cause),
      now);
  if (finding.kind == Trial::Finding::Kind::moot) return;
  lessons_.note_failure(trial, after);
  // If the old size does not do what it did, it was the tasks that changed, and the step is
  // acquitted.
  if (before.completed > 0) first_at_size_ = before;
}

bool Tuner::notice_change(const Observation& now) {
  if (first_at_size_ && symptom::tasks_differ(*first_at_size_, now)) {
    // This window has some of the old tasks and some of the new.
    forget();
    load_.restart(size_, now.ended_at);
    first_at_size_.reset();
    known_.reset();
    urged_.reset();
    note_ = "The tasks have changed, and it is watching them afresh.";
    return true;
  }
  if (!first_at_size_) first_at_size_ = now;
  known_ = now;
  lessons_.review(now);
  return false;
}

bool Tuner::meet_surge() {
  std::optional<Observation> now = load_.glimpse();
  // Only the same tasks, and more of them: slower ones may be the start of an outage.
  if (!now || !known_ || !is_swamped(*now) || symptom::mostly_fails(*now) ||
      now->failed / now->completed > known_->failed / known_->completed + 0.02 ||
      symptom::differ_by(1.25, now->task_seconds(),
                         first_at_size_.value_or(*known_).task_seconds())) {
    return false;
  }
  // A glimpse has too few looks at the threads.
  now->shares = known_->shares;
  const Diagnosis advice = advice_on(*now, kCatchUpSeconds);
  const std::int64_t threads = step_towards(advice.threads, *now);
  // A small gain would drown in a glimpse's noise.
  if (advice.verdict != Verdict::undersized || 2 * threads < 3 * size_) return false;
  begin_trial(*now, threads, describe_step(advice, *now));
  return true;
}

void Tuner::follow_advice(const Observation& now) {
  const Diagnosis advice = advice_on(now);
  note_ = advice.summary;
  std::int64_t threads = step_towards(advice.threads, now);
  const bool up = threads > size_;
  const auto urged = std::exchange(urged_, std::nullopt);
  if (symptom::mostly_fails(now)) {
    note_ = "Most tasks fail, so it holds still.";
    return;
  }
  if (threads == size_ && advice.verdict == Verdict::contended && look_again_below(now)) return;
  if (is_settled(now, threads == size_) || threads == size_) {
    if (advice.verdict == Verdict::undersized) {
      note_ += size_ == leeway_.most ? " It is at the top of its range."
                                     : " More threads did not help when tried.";
    }
    return;
  }
  // A pool that keeps up is give_back()'s; one that its grow_threshold holds back has threads left.
  if (up ? is_catching_up(now)
         : !symptom::is_saturated(now) || advice.verdict == Verdict::undersized) {
    return;
  }
  urged_ = urged && urged->second == up ? *urged : std::pair(now.ended_at, up);
  if (now.ended_at - urged_->first < kAdviceStands) return;
  const std::optional<Observation> latest = load_.last_second();
  // A window can reach back to better times.
  const bool stalled = latest && now.completed * latest->seconds >= 10 &&
                       latest->succeeded() < 0.5 * now.succeeded() &&
                       latest->busy >= now.busy * 0.9;
  if (up && stalled) return;
  begin_trial(now, threads, describe_step(advice, now));
}

bool Tuner::look_again_below(const Observation& now) {
  const auto threads = lessons_.take_retry(size_, lowest_step(), now);
  if (!threads) return false;
  begin_trial(now, *threads,
              fmt::format("contended: {} did nearly as much, and chance may explain the rest",
                          phrase::threads(*threads)));
  return true;
}

bool Tuner::is_settled(const Observation& now, bool advised_to_stay) {
  std::optional<Observation>& then = settled_;
  const bool is_same = then && symptom::is_saturated(now) &&
                       !symptom::differ_by(1.3, now.offered, then->offered) &&
                       !symptom::differ_by(1.3, now.succeeded(), then->succeeded());
  // Asked every second for ever, the advisor would be misled by chance sooner or later.
  if (is_same && now.ended_at - then->ended_at >= kTimeToSettle) return true;
  if (!advised_to_stay || !symptom::is_saturated(now)) {
    then.reset();
  } else if (!is_same) {
    then = now;
  }
  return false;
}

void Tuner::give_back(Instant now) {
  const std::optional<Observation> second = load_.last_second();
  if (!second) return;
  const std::int64_t resting =
      leeway_.trims_own ? leeway_.least : std::clamp(leeway_.own, leeway_.least, leeway_.most);
  const auto size = static_cast<double>(size_);
  const bool at_ease =
      size_ < resting
          ? second->busy < size / 2
          : has_grown_ || size > 1.15 * static_cast<double>(symptom::enough_for(second->busy));
  if (!at_ease || symptom::is_saturated(*second) || symptom::bursts_suffer(*second)) {
    calm_.reset();
    return;
  }
  if (!calm_) calm_ = Calm{now};
  // Its first second may have the end of a backlog.
  if (now - calm_->since >= kAdviceStands) calm_->busiest = std::max(calm_->busiest, second->busy);
  if (now - calm_->since < calm_needed_) return;

  if (size_ < resting) {
    gave_back_at_ = now;
    calm_.reset();
    move_to(resting, "the pool keeps up again, and returns to its own size", now);
    return;
  }
  const Observation before = load_.window().value_or(*second);
  const Calm calm = *calm_;
  const std::int64_t enough = std::max(symptom::enough_for(calm.busiest), resting);
  const std::int64_t threads = step_towards(enough, before);
  has_grown_ = false;
  const bool is_worth_it = threads + 2 <= size_ || (threads < size_ && threads == resting);
  if (threads == enough || !is_worth_it) calm_.reset();
  if (!is_worth_it) return;
  gave_back_at_ = now;
  begin_trial(
      before, threads,
      fmt::format("oversized: at most {} threads were busy in the last {}",
                  phrase::number(calm.busiest), phrase::time(to_seconds(now - calm.since))));
}

Diagnosis Tuner::advice_on(const Observation& now, std::optional<double> catch_up_seconds) const {
  LoadEvidence evidence{
      .now = now, .other_sizes = lessons_.sizes_seen(), .catch_up_seconds = catch_up_seconds};
  std::erase_if(evidence.other_sizes, [&](const Observation& old) { return old.size == size_; });
  return diagnose(evidence);
}

std::int64_t Tuner::lowest_step() const {
  return std::max((size_ + kLongestStep - 1) / kLongestStep, leeway_.least);
}

std::int64_t Tuner::step_towards(std::int64_t wanted, const Observation& now) const {
  const std::int64_t highest = std::min(size_ * kLongestStep, leeway_.most);
  return lessons_.limit_step(size_, std::clamp(wanted, lowest_step(), highest), now);
}

}  // namespace poolwatch::agent
