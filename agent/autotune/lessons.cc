#include "agent/autotune/lessons.h"

#include "agent/advice/symptoms.h"

namespace poolwatch::agent {
namespace {

constexpr int kMostFailedSteps = 3;
constexpr std::size_t kMostSizesKnown = 16;
/// A second trial risks a fifth of the throughput at most, and only where many threads are at
/// stake.
constexpr double kNearMiss = 0.8;
constexpr std::int64_t kSizeWorthADoubt = 16;

}  // namespace

void Lessons::remember(const Observation& seen) {
  if (seen.completed == 0 || seen.busy == 0) return;
  std::erase_if(sizes_seen_, [&](const Observation& old) { return old.size == seen.size; });
  if (sizes_seen_.size() == kMostSizesKnown) sizes_seen_.erase(sizes_seen_.begin());
  sizes_seen_.push_back(seen);
}

void Lessons::note_failure(const Trial& trial, const std::optional<Observation>& after) {
  (trial.grows() ? too_many_ : too_few_) = trial;
  ++failures_;
  if (after) remember(*after);
  if (!trial.grows() && symptom::is_saturated(trial.before)) just_failed_ = after;
}

void Lessons::review(const Observation& now) {
  // A step down is also acquitted if it only looked bad beside a lucky window.
  if (const auto tried = std::exchange(just_failed_, std::nullopt);
      tried && symptom::is_saturated(now) && symptom::does_as_much(*tried, now)) {
    too_few_.reset();
  }
  // A ceiling outlasts a lull. What was found of a pool that kept up holds only for that load.
  for (std::optional<Trial>* failed : {&too_many_, &too_few_}) {
    if (!*failed) continue;
    const Observation& then = (*failed)->before;
    const bool outdated =
        symptom::is_saturated(then)
            ? !(*failed)->grows() && 1.3 * now.offered < then.completed
            : symptom::differ_by(1.3, now.offered, then.offered) || symptom::is_saturated(now);
    if (!outdated) continue;
    failed->reset();
    failures_ = 0;
  }
}

std::int64_t Lessons::limit_step(std::int64_t size, std::int64_t threads,
                                 const Observation& now) const {
  if (failures_ >= kMostFailedSteps) return size;
  if (const auto& failed = too_many_;
      failed && threads > size && threads >= failed->threads &&
      (symptom::is_saturated(failed->before) || !symptom::is_saturated(now))) {
    return size;
  }
  if (const auto& failed = too_few_; failed && threads < size && threads <= failed->threads) {
    // Halfway there, if that is worth a step.
    threads = (failed->threads + size + 1) / 2;
    if (5 * threads > 4 * size) return size;
  }
  return threads;
}

/// The advisor never goes down to a size that did less, though that may have been one unlucky
/// window far above the limit. A size that fell short by little costs little to try once more.
std::optional<std::int64_t> Lessons::take_retry(std::int64_t size, std::int64_t least,
                                                const Observation& now) {
  if (size < kSizeWorthADoubt || failures_ >= kMostFailedSteps || !symptom::is_saturated(now)) {
    return std::nullopt;
  }
  const Observation* below = nullptr;
  for (const Observation& other : sizes_seen_) {
    if (other.size < size && (below == nullptr || other.size > below->size)) below = &other;
  }
  if (below == nullptr || below->size == retried_ || below->size < least ||
      !symptom::is_saturated(*below) || below->completed < kNearMiss * now.completed) {
    return std::nullopt;
  }
  too_few_.reset();
  return retried_ = below->size;
}

}  // namespace poolwatch::agent
