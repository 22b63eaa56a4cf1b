// How a Controller gets a change confirmed by every pool, or withdrawn from all.

#include "agent/control/controller.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/control/settings_json.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

Failure::Kind failure_kind(wire::Reply::Status status) {
  switch (status) {
    case wire::Reply::INVALID:
      return Failure::Kind::invalid;
    case wire::Reply::NO_SUCH_POOL:
      return Failure::Kind::not_found;
    case wire::Reply::TOO_LATE:
      return Failure::Kind::unconfirmed;
    default:
      return Failure::Kind::refused;
  }
}

bool is_confirmation(const std::optional<wire::Reply>& reply) {
  return reply && reply->status() == wire::Reply::OK;
}

bool same_values(const wire::Configuration& one, const wire::Configuration& other) {
  return std::ranges::equal(one.settings(), other.settings(), [](const auto& a, const auto& b) {
    return a.value() == b.value() && a.name() == b.name();
  });
}

}  // namespace

/// The right to change some keys. It is taken for all at once, so that none waits in a circle.
class Controller::Turn {
 public:
  Turn(Controller& owner, std::set<PoolKey> keys) : owner_(owner), keys_(std::move(keys)) {
    std::unique_lock lock(owner_.turn_mutex_);
    owner_.turn_ended_.wait(lock, [this] {
      return std::ranges::none_of(
          keys_, [this](const PoolKey& key) { return owner_.busy_keys_.contains(key); });
    });
    owner_.busy_keys_.insert(keys_.begin(), keys_.end());
    const std::scoped_lock sending(owner_.send_mutex_);
    owner_.undisturbed_keys_.insert(keys_.begin(), keys_.end());
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(owner_.turn_mutex_);
    const std::scoped_lock sending(owner_.send_mutex_);
    for (const PoolKey& key : keys_) {
      owner_.busy_keys_.erase(key);
      owner_.undisturbed_keys_.erase(key);
    }
    owner_.turn_ended_.notify_all();
  }

 private:
  Controller& owner_;
  const std::set<PoolKey> keys_;
};

Result<Outcome> Controller::change(const Selector& selector, const ChangeRequest& request) {
  const Result<PoolKey> key = find_key(parts_.table, selector);
  if (!key) return Failed(key.error());
  return change_all({{*key, request.settings}}, selector.process_index, request);
}

Result<Outcome> Controller::change_all(const std::map<PoolKey, contract::SettingValues>& settings,
                                       std::optional<std::uint32_t> process_index,
                                       const ChangeRequest& request) {
  std::set<PoolKey> keys;
  for (const auto& [key, values] : settings) keys.insert(key);
  const Turn turn(*this, std::move(keys));

  Override added{process_index, {}, std::nullopt, parts_.clock.wall_now(), request.reason,
                 request.preset};
  if (request.ttl) added.expires_at = parts_.clock.now() + *request.ttl;
  Attempt attempt{{}, {}, /*top_is_required=*/true};
  for (const auto& [key, values] : settings) {
    added.settings = values;
    Result<Overrides> overrides = push_override(parts_.overrides.of(key), added);
    if (!overrides) return refused(key.pool + ": " + overrides.error().message);
    const Selector selector = selector_of(key, process_index);
    if (attempt.add(key, std::move(*overrides), find_pools(parts_.table, selector)) == 0)
      return selector.no_such_pool();
  }
  if (!parts_.overrides.has_room(attempt.overrides)) {
    return refused(fmt::format("the agent has its limit of {} overrides; reset some pools first",
                               OverrideStore::kMost));
  }

  const Change entry{std::string(kManual), "resize",      {}, {}, {}, request.ttl,
                     request.reason,       request.preset};
  Result<Outcome> outcome = request.dry_run ? judge(attempt, ask(attempt, Asking::for_preview))
                                            : carry_out(attempt, entry);
  if (outcome) outcome->expires_at = added.expires_at;
  return outcome;
}

Result<Outcome> Controller::reset(const Selector& selector, const std::string& preset) {
  std::set<PoolKey> stored;
  for (const auto& [key, overrides] : parts_.overrides.all()) stored.insert(key);
  const Result<PoolKey> key = find_key(parts_.table, selector, std::move(stored));
  if (!key) return Failed(key.error());
  return reset_all({*key}, selector.process_index, preset);
}

Result<Outcome> Controller::reset_all(const std::set<PoolKey>& keys,
                                      std::optional<std::uint32_t> process_index,
                                      const std::string& preset) {
  const Turn turn(*this, keys);
  const auto is_meant = [&preset](const Override& one) {
    return preset.empty() || one.preset == preset;
  };
  Attempt attempt;
  std::size_t removed = 0;
  for (const PoolKey& key : keys) {
    Overrides overrides = parts_.overrides.of(key);
    const std::size_t its_removed = std::erase_if(overrides, [&](const Override& one) {
      return is_meant(one) && (!process_index || one.process_index == process_index);
    });
    const Selector selector = selector_of(key, process_index);
    const std::size_t pools = attempt.add(key, overrides, find_pools(parts_.table, selector));
    if (its_removed == 0 && pools == 0) return selector.no_such_pool();
    if (its_removed == 0 && std::ranges::any_of(overrides, [&](const Override& one) {
          return is_meant(one) && !one.process_index;
        })) {
      return refused(key.pool + ": its override is for every process; reset it for all of them");
    }
    removed += its_removed;
  }
  Result<Outcome> outcome =
      removed == 0
          ? judge(attempt, ask(attempt, Asking::for_preview))
          : carry_out(attempt, {std::string(kManual), "reset", {}, {}, {}, {}, {}, preset});
  if (outcome) outcome->removed = removed;
  return outcome;
}

std::size_t Controller::Attempt::add(const PoolKey& key, Overrides its_overrides,
                                     const std::vector<PoolPointer>& its_pools) {
  overrides[key] = std::move(its_overrides);
  pools.insert(pools.end(), its_pools.begin(), its_pools.end());
  return its_pools.size();
}

Result<std::vector<PoolPointer>> Controller::targets(const Selector& selector) const {
  const Result<PoolKey> key = find_key(parts_.table, selector);
  if (!key) return Failed(key.error());
  std::vector<PoolPointer> pools =
      find_pools(parts_.table, selector_of(*key, selector.process_index));
  if (pools.empty()) return selector.no_such_pool();
  return pools;
}

std::vector<std::optional<wire::Reply>> Controller::ask(const Attempt& attempt,
                                                        Asking asking) const {
  std::vector<CommandChannel::Order> orders;
  for (const PoolPointer& pool : attempt.pools) {
    wire::Command command = stack_command(*pool, attempt.overrides.at(pool->key()));
    command.set_obey_until(to_wire(parts_.clock.now() + patience_));
    wire::SetLayers& stack = *command.mutable_set_layers();
    stack.set_dry_run(asking != Asking::to_apply);
    stack.set_status_only(asking == Asking::for_status);
    if (attempt.top_is_required) stack.mutable_layers()->rbegin()->set_required(true);
    orders.push_back({pool, std::move(command)});
  }
  return parts_.commands.ask(std::move(orders), patience_);
}

Result<Outcome> Controller::judge(const Attempt& attempt,
                                  std::vector<std::optional<wire::Reply>> replies) const {
  Outcome outcome;
  if (attempt.overrides.size() == 1) outcome.key = attempt.overrides.begin()->first;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    const PoolSnapshot& pool = *attempt.pools[i];
    std::optional<wire::Reply>& reply = replies[i];
    if (!reply) {
      return unconfirmed(fmt::format(
          "{}: process {} of {} ended, or did not confirm within {}; the change is withdrawn",
          pool.name, pool.process.index, pool.process.application,
          contract::format_duration(patience_)));
    }
    if (!is_confirmation(reply)) {
      std::string message =
          reply->error().empty() ? pool.name + ": the pool refused the change" : reply->error();
      if (replies.size() > 1) message += fmt::format(" (in process {})", pool.process.index);
      return failed(failure_kind(reply->status()), message);
    }
    outcome.confirmations.push_back({attempt.pools[i], std::move(*reply)});
  }
  return outcome;
}

Result<Outcome> Controller::carry_out(const Attempt& attempt, const Change& entry) {
  // A rehearsal spares the other processes a change that one of them is sure to fail.
  if (attempt.pools.size() > 1) {
    if (Result<Outcome> rehearsal = judge(attempt, ask(attempt, Asking::for_status)); !rehearsal) {
      return rehearsal;
    }
  }
  std::vector<std::optional<wire::Reply>> replies = ask(attempt, Asking::to_apply);
  if (!std::ranges::all_of(replies, is_confirmation)) withdraw(attempt, replies);
  Result<Outcome> outcome = judge(attempt, std::move(replies));
  if (!outcome) return outcome;
  log_outcome(attempt, *outcome, entry);
  outcome->storage_fault = parts_.overrides.replace(attempt.overrides);
  for (const auto& [key, overrides] : attempt.overrides) {
    if (!is_undisturbed(key)) send_stored_stacks(key);
  }
  return outcome;
}

void Controller::send_stored_stacks(const PoolKey& key) {
  send_stacks(find_pools(parts_.table, selector_of(key)), kManual);
}

bool Controller::is_undisturbed(const PoolKey& key) {
  const std::scoped_lock lock(send_mutex_);
  return undisturbed_keys_.contains(key);
}

void Controller::withdraw(const Attempt& attempt,
                          const std::vector<std::optional<wire::Reply>>& replies) {
  for (const auto& [key, overrides] : attempt.overrides) send_stored_stacks(key);
  // Commands are obeyed in order, so once a pool has answered this one it is back as it was.
  Attempt check;
  for (const auto& [key, overrides] : attempt.overrides)
    check.overrides[key] = parts_.overrides.of(key);
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (is_confirmation(replies[i])) check.pools.push_back(attempt.pools[i]);
  }
  ask(check, Asking::for_status);
}

void Controller::log_outcome(const Attempt& attempt, const Outcome& outcome, Change entry) const {
  // For each key, one entry for all the processes that changed alike.
  std::map<PoolKey, std::map<Json::Value, std::vector<std::uint32_t>>> alike;
  const wire::Reply* previous = nullptr;
  Json::Value moved;
  for (const auto& [pool, reply] : outcome.confirmations) {
    if (previous == nullptr || !same_values(previous->before(), reply.before()) ||
        !same_values(previous->after(), reply.after())) {
      moved = settings_difference(settings_json(reply.before().settings()),
                                  settings_json(reply.after().settings()));
    }
    previous = &reply;
    alike[pool->key()][moved].push_back(pool->process.index);
  }
  for (const auto& [key, overrides] : attempt.overrides) {
    if (alike[key].empty()) alike[key][Json::objectValue];
    for (const auto& [difference, indexes] : alike[key]) {
      entry.key = key;
      entry.difference = difference;
      entry.process_indexes = indexes;
      parts_.changes.record(entry);
    }
  }
  parts_.changes.save_if_changed();
}

}  // namespace poolwatch::agent
