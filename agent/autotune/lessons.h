#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/autotune/trial.h"

namespace poolwatch::agent {

/// What a Tuner's trials have shown of the present tasks, and so which steps are not worth taking.
class Lessons {
 public:
  void remember(const Observation& seen);
  /// `after` is what the size that was tried did, if that was seen.
  void note_failure(const Trial& trial, const std::optional<Observation>& after);
  /// Drops what the latest window at the present size shows to hold no longer.
  void review(const Observation& now);

  /// How much of a step from `size` to `threads` is still worth trying. Returns `size` for none.
  std::int64_t limit_step(std::int64_t size, std::int64_t threads, const Observation& now) const;
  /// A smaller size, of at least `least`, that deserves a second trial. Each is given once.
  std::optional<std::int64_t> take_retry(std::int64_t size, std::int64_t least,
                                         const Observation& now);

  const std::vector<Observation>& sizes_seen() const { return sizes_seen_; }

 private:
  std::vector<Observation> sizes_seen_;
  /// The steps up and down that failed last.
  std::optional<Trial> too_many_;
  std::optional<Trial> too_few_;
  /// What `too_few_` did, until the old size has been seen again.
  std::optional<Observation> just_failed_;
  int failures_ = 0;
  /// The last size that was given a second trial.
  std::int64_t retried_ = 0;
};

}  // namespace poolwatch::agent
