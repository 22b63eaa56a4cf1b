#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/ingest/pool_table.h"
#include "agent/result.h"

namespace poolwatch::agent {

/// The pools, or the breakers, that a request is about. An absent member matches any.
struct Selector {
  std::optional<std::string> pool;
  std::optional<std::string> application;
  std::optional<std::uint32_t> process_index;
  Subject subject = Subject::pool;
  /// For lists that hold both pools and breakers.
  bool any_subject = false;

  bool matches(const PoolKey& key) const {
    return (any_subject || subject == key.subject) && pool.value_or(key.pool) == key.pool &&
           application.value_or(key.application) == key.application;
  }
  bool matches(const PoolSnapshot& snapshot) const {
    return matches(snapshot.key()) &&
           process_index.value_or(snapshot.process.index) == snapshot.process.index;
  }
  Failed no_such_pool() const;
};

inline Selector selector_of(const PoolKey& key, std::optional<std::uint32_t> process_index = {}) {
  return {key.pool, key.application, process_index, key.subject};
}

/// The live pools that a selector with a name matches.
std::vector<PoolPointer> find_pools(const PoolTable& table, const Selector& selector);

/// The one key that such a selector means, among those of live pools and `others`.
Result<PoolKey> find_key(const PoolTable& table, const Selector& selector,
                         std::set<PoolKey> others = {});

}  // namespace poolwatch::agent
