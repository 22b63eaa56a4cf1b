#include "client/src/measure/tag_table.h"

#include <algorithm>

namespace poolwatch::internal {
namespace {

constexpr std::array<double, 3> kMeasureWeights = {1.0, 0.5, 0.5};
/// A share is taken of at least this much, so that one early event is not everything.
constexpr std::array<double, 3> kLeastEvidence = {20, 20, 0.1};
constexpr std::chrono::seconds kHalfLife{30};
/// How far a newcomer must be ahead of the tag that it replaces.
constexpr double kNewcomerMargin = 1.5;
/// The least score that wins a place. Each change of name costs Prometheus new series, so after
/// kCalmRetirements of them within the retention time only a major tag still gets in.
constexpr double kCalmScore = 0.01;
constexpr double kChurningScore = 0.15;
constexpr std::size_t kCalmRetirements = 100;
constexpr std::size_t kMostRetired = 1000;

}  // namespace

void TagTable::set_capacity(std::size_t capacity) {
  capacity_ = capacity;
  while (named_.size() > capacity_) retire(weakest());
}

void TagTable::add(std::string_view tag, std::size_t hash, const TagCounts& counts) {
  if (!others_) others_.emplace();
  const Activity activity = {static_cast<double>(counts.rejected),
                             static_cast<double>(counts.failed + counts.leaks),
                             counts.busy_seconds};
  for (std::size_t i = 0; i < kMeasures; ++i) total_[i] += activity[i];

  const auto found = std::find_if(named_.begin(), named_.end(), [&](const Named& named) {
    return named.hash == hash && named.tag == tag;
  });
  if (found != named_.end()) {
    found->counts += counts;
    for (std::size_t i = 0; i < kMeasures; ++i) found->activity[i] += activity[i];
  } else if (Named* admitted = admit(tag, hash, activity)) {
    admitted->counts += counts;
  } else {
    *others_ += counts;
  }
}

TagTable::Named* TagTable::admit(std::string_view tag, std::size_t hash, const Activity& activity) {
  if (capacity_ == 0) return nullptr;
  Activity known = activity;
  if (named_.size() == capacity_) {
    known = vote(hash, activity);
    const double claim = score(known);
    if (claim < (retired_.size() < kCalmRetirements ? kCalmScore : kChurningScore) ||
        retired_.size() >= kMostRetired) {
      return nullptr;
    }
    const auto loser = weakest();
    if (claim <= kNewcomerMargin * score(loser->activity)) return nullptr;
    retire(loser);
    for (Candidate& seat : (*candidates_)[hash % candidates_->size()]) {
      if (seat.hash == hash) seat = {};
    }
  }
  Named& named = named_.emplace_back(Named{hash, std::string(tag), {}, known});
  if (const auto earlier = retired_.find(tag); earlier != retired_.end()) {
    named.counts = earlier->second.counts;
    retired_.erase(earlier);
  }
  return &named;
}

TagTable::Activity TagTable::vote(std::size_t hash, const Activity& activity) {
  if (!candidates_) candidates_ = std::make_unique<Candidates>();
  Activity known{};
  for (std::size_t i = 0; i < kMeasures; ++i) {
    Candidate& seat = (*candidates_)[hash % candidates_->size()][i];
    seat.lead += seat.hash == hash ? activity[i] : -activity[i];
    if (seat.lead < 0) seat = {hash, -seat.lead};
    if (seat.hash == hash) known[i] = seat.lead;
  }
  return known;
}

double TagTable::score(const Activity& activity) const {
  double best = 0;
  for (std::size_t i = 0; i < kMeasures; ++i) {
    best =
        std::max(best, kMeasureWeights[i] * activity[i] / std::max(total_[i], kLeastEvidence[i]));
  }
  return best;
}

std::vector<TagTable::Named>::iterator TagTable::weakest() {
  return std::min_element(named_.begin(), named_.end(), [this](const Named& a, const Named& b) {
    return score(a.activity) < score(b.activity);
  });
}

void TagTable::retire(std::vector<Named>::iterator named) {
  retired_[named->tag] = {named->counts, now_};
  named_.erase(named);
}

void TagTable::age(TimePoint now) {
  now_ = now;
  if (now - last_halved_ < kHalfLife) return;
  last_halved_ = now;
  for (std::size_t i = 0; i < kMeasures; ++i) {
    total_[i] /= 2;
    for (Named& named : named_) named.activity[i] /= 2;
    if (!candidates_) continue;
    for (auto& seats : *candidates_) seats[i].lead /= 2;
  }
  std::erase_if(retired_, [now](const auto& entry) {
    return now - entry.second.since > contract::kRetention;
  });
}

TagTable::Snapshot TagTable::snapshot() const {
  Snapshot snapshot{{}, others_};
  for (const Named& named : named_) snapshot.named.emplace_back(named.tag, named.counts);
  return snapshot;
}

}  // namespace poolwatch::internal
