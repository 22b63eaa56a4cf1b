#include "client/src/measure/ledger.h"

#include <mutex>

namespace poolwatch::internal {

void Ledger::set_max_tags(std::size_t max_tags) {
  const std::lock_guard lock(lock_);
  tags_.age(std::chrono::steady_clock::now());
  tags_.set_capacity(max_tags);
}

void Ledger::take(TagTally& tally) {
  const std::lock_guard lock(lock_);
  tally.hand_over([this](std::string_view tag, const TagCounts& gain) {
    tags_.add(tag, std::hash<std::string_view>()(tag), gain);
  });
}

void Ledger::add_rejected(std::string_view tag, std::uint64_t count) {
  const Tag kept(tag);
  const std::size_t hash = std::hash<std::string_view>()(kept.view());
  const std::lock_guard lock(lock_);
  tags_.add(kept.view(), hash, {.rejected = count});
}

void Ledger::add_leaks(std::string_view name, std::string_view tag, std::uint64_t count) {
  const std::lock_guard lock(lock_);
  auto found = leaks_.find(name);
  if (found == leaks_.end()) {
    if (leaks_.size() == contract::kMaxWatchedThreadLocals) return;
    found = leaks_.emplace(name, Leak{}).first;
  }
  if (count > 0) found->second = {found->second.count + count, Tag(tag)};
}

void Ledger::age(TimePoint now) {
  const std::lock_guard lock(lock_);
  tags_.age(now);
}

Ledger::Snapshot Ledger::snapshot() const {
  const std::lock_guard lock(lock_);
  return {tags_.snapshot(), leaks_};
}

}  // namespace poolwatch::internal
