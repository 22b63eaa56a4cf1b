#include "agent/policy/policy_layer.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/log.h"
#include "agent/policy/entry_layers.h"

namespace poolwatch::agent {
namespace {

bool matches_a_live_pool(const PolicyEntry& entry, const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.of(entry.subject), [&](const PoolPointer& pool) {
    return pool->live() && entry.matches(*pool);
  });
}

/// Such an entry may be for other agents, or have a misspelt name: only the operator can tell.
void log_unmatched_entries(const Policy& policy, const Snapshot& snapshot) {
  if (snapshot.pools.empty()) return;
  std::vector<std::string> names;
  for (const PolicyEntry& entry : policy.entries) {
    if (matches_a_live_pool(entry, snapshot)) continue;
    names.push_back(entry.target.name.text() + " of " + entry.target.application.text());
  }
  if (names.empty()) return;
  log_info(fmt::format("no pool or breaker here matches the policy's entries for {:.1000}",
                       fmt::format("{}", fmt::join(names, ", "))));
}

}  // namespace

PolicyLayer::PolicyLayer(PolicyOptions options, const Clock& clock, StateDirectory& state,
                         const PoolTable& table, Health& health)
    : options_(std::move(options)),
      clock_(clock),
      state_(state),
      table_(table),
      health_(health),
      file_(options_.file, kMaxPolicyBytes, clock),
      steps_(clock) {
  if (options_.file.empty()) {
    // Or it would come back, long out of date, with the first bad file of a later agent.
    state_.remove(kLastGoodPolicyFile);
    return;
  }
  if (!load(file_.read_now())) restore_last_good();
  health_.set_policy(status_);
}

std::shared_ptr<const Policy> PolicyLayer::in_force() const {
  const std::scoped_lock lock(mutex_);
  return policy_;
}

void PolicyLayer::add_layers(const PoolSnapshot& pool, wire::SetLayers& stack) const {
  add_entry_layers(stack, kPolicy,
                   layers_of(in_force()->entries, pool, options_.region, clock_.wall_now()),
                   clock_);
}

bool PolicyLayer::refresh(bool at_once) {
  if (options_.file.empty()) return false;
  const std::optional<Result<std::string>> bytes = at_once ? file_.read_now() : file_.poll();
  const bool replaced = bytes && load(*bytes);
  count_entries_without_share();
  health_.set_policy(status_);
  return deadlines_moved() || replaced;
}

bool PolicyLayer::load(const Result<std::string>& bytes) {
  Result<Policy> policy = bytes.and_then(parse_policy);
  status_.healthy = static_cast<bool>(policy);
  if (!policy) {
    ++status_.refused;
    log_warning(fmt::format("the policy {} is refused, and changes nothing: {}", options_.file,
                            policy.error().message));
    return false;
  }
  ++status_.accepted;
  state_.write(kLastGoodPolicyFile, *bytes);
  put_in_force(std::move(*policy));
  log_info(fmt::format("policy {} from {} is in force", status_.hash, options_.file));
  log_unmatched_entries(*policy_, table_.snapshot());
  return true;
}

void PolicyLayer::restore_last_good() {
  const std::optional<std::string> bytes = state_.read(kLastGoodPolicyFile);
  if (!bytes) return;
  Result<Policy> policy = parse_policy(*bytes);
  if (!policy) {
    state_.set_aside(kLastGoodPolicyFile, policy.error().message);
    return;
  }
  put_in_force(std::move(*policy));
  log_info(fmt::format("the last good policy, {}, stays in force", status_.hash));
}

void PolicyLayer::put_in_force(Policy policy) {
  status_.hash = policy.hash;
  auto shared = std::make_shared<const Policy>(std::move(policy));
  const std::scoped_lock lock(mutex_);
  policy_.swap(shared);
}

/// Pools end a layer by themselves, but on the monotonic clock, which a step of the wall clock
/// leaves behind. And an end may uncover an entry that there was no room for.
bool PolicyLayer::deadlines_moved() {
  const WallTime now = clock_.wall_now();
  const auto ended = std::ranges::count_if(
      policy_->entries, [now](const PolicyEntry& entry) { return entry.ended(now); });
  const bool stepped = steps_.stepped();
  return std::exchange(ended_entries_, ended) != ended || stepped;
}

void PolicyLayer::count_entries_without_share() {
  std::optional<Snapshot> snapshot;
  std::size_t count = 0;
  for (const PolicyEntry& entry : policy_->entries) {
    if (entry.settings_for(options_.region) || entry.ended(clock_.wall_now())) continue;
    if (!snapshot) snapshot = table_.snapshot();
    if (matches_a_live_pool(entry, *snapshot) && ++count > status_.entries_without_share) {
      log_warning(fmt::format(
          "the policy's entry for {} is left out: it has no share for this agent's --region \"{}\"",
          entry.target.name.text(), options_.region));
    }
  }
  status_.entries_without_share = count;
}

}  // namespace poolwatch::agent
