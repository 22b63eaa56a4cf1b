#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/src/measure/tag.h"
#include "client/src/system/clock.h"

namespace poolwatch::internal {

/// Exact counts for a few named tags and one count for all the rest, in bounded memory.
///
/// The first tags to come are named. After that, a tag takes the place of the least notable one
/// once its share of recent rejections, faults or busy time is clearly larger.
///
/// 1. Every count is exact and never falls. A tag counts from when it is named; what it did before
///    stays among the others. Estimates only choose names.
/// 2. A tag that loses its place and wins it back within the retention time carries on from where
///    it was, since Prometheus may not have seen it leave.
/// 3. The named tags' scores add up to at most 2, so of 20 the weakest has at most 0.1, and a tag
///    with a fifth of the rejections always gets in.
class TagTable {
 public:
  struct Snapshot {
    std::vector<std::pair<std::string, TagCounts>> named;
    /// Nothing until some task has had a tag.
    std::optional<TagCounts> others;
  };

  void set_capacity(std::size_t capacity);
  void add(std::string_view tag, std::size_t hash, const TagCounts& counts);
  /// Lets old activity fade. Call it about once a second.
  void age(TimePoint now);
  Snapshot snapshot() const;

 private:
  /// Rejections, faults (errors and leaks), and busy time.
  static constexpr std::size_t kMeasures = 3;
  using Activity = std::array<double, kMeasures>;

  struct Named {
    std::size_t hash;
    std::string tag;
    TagCounts counts;
    Activity activity;
  };

  /// A majority vote among the tags whose hash falls here. `lead` is a lower bound on the activity
  /// of the tag that holds the seat.
  struct Candidate {
    std::size_t hash = 0;
    double lead = 0;
  };
  using Candidates = std::array<std::array<Candidate, kMeasures>, 256>;

  struct Retired {
    TagCounts counts;
    TimePoint since;
  };

  Named* admit(std::string_view tag, std::size_t hash, const Activity& activity);
  Activity vote(std::size_t hash, const Activity& activity);
  double score(const Activity& activity) const;
  std::vector<Named>::iterator weakest();
  void retire(std::vector<Named>::iterator named);

  std::size_t capacity_ = 0;
  std::vector<Named> named_;
  std::optional<TagCounts> others_;
  Activity total_{};
  std::unique_ptr<Candidates> candidates_;
  std::map<std::string, Retired, std::less<>> retired_;
  TimePoint now_;
  TimePoint last_halved_;
};

}  // namespace poolwatch::internal
