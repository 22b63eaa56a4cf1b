#include "agent/control/selector.h"

#include <fmt/core.h>

namespace poolwatch::agent {

Failed Selector::no_such_pool() const {
  std::string message = fmt::format("no {} is named \"{}\"", noun(subject), pool.value_or(""));
  if (application) message += fmt::format(" in application \"{}\"", *application);
  if (process_index) message += fmt::format(" in process {}", *process_index);
  return not_found(fmt::format("{}; `poolwatch {}` lists them", message, plural(subject)));
}

std::vector<PoolPointer> find_pools(const PoolTable& table, const Selector& selector) {
  std::vector<PoolPointer> pools =
      table.live_pools_named(selector.pool.value_or(""), selector.subject);
  std::erase_if(pools, [&](const PoolPointer& pool) { return !selector.matches(*pool); });
  return pools;
}

Result<PoolKey> find_key(const PoolTable& table, const Selector& selector,
                         std::set<PoolKey> others) {
  std::set<PoolKey> keys = std::move(others);
  std::erase_if(keys, [&](const PoolKey& key) { return !selector.matches(key); });
  for (const PoolPointer& pool : find_pools(table, selector)) keys.insert(pool->key());
  if (keys.empty()) return selector.no_such_pool();
  if (keys.size() == 1) return *keys.begin();
  std::string applications;
  for (const PoolKey& key : keys) {
    applications.append(applications.empty() ? "" : ", ").append(key.application);
  }
  return invalid(
      fmt::format("{}: several applications have this {} ({}); choose one with --application or "
                  "?application=",
                  keys.begin()->pool, noun(selector.subject), applications));
}

}  // namespace poolwatch::agent
