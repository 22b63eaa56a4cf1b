#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "client/src/measure/tag_table.h"
#include "client/src/measure/tag_tally.h"
#include "client/src/system/lock.h"

namespace poolwatch::internal {

/// The counts that go by a user's text: tags, and leaks of watched thread-locals. One ledger serves
/// every pool that has had a name, so they carry on when a pool is recreated. Any thread may call
/// it.
class Ledger {
 public:
  struct Leak {
    std::uint64_t count = 0;
    Tag last_tag;
  };

  struct Snapshot {
    TagTable::Snapshot tags;
    std::map<std::string, Leak, std::less<>> leaks;
  };

  void set_max_tags(std::size_t max_tags);
  /// What the tally has gained since the last time.
  void take(TagTally& tally);
  void add_rejected(std::string_view tag, std::uint64_t count);
  /// A count of 0 only makes the name known.
  void add_leaks(std::string_view name, std::string_view tag, std::uint64_t count);
  void age(TimePoint now);
  Snapshot snapshot() const;

 private:
  mutable Lock lock_;
  TagTable tags_;
  std::map<std::string, Leak, std::less<>> leaks_;
};

}  // namespace poolwatch::internal
