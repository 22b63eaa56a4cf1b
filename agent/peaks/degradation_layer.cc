#include "agent/peaks/degradation_layer.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/policy/entry_layers.h"

namespace poolwatch::agent {
namespace {

std::optional<ManualLevel> manual_level_of(const ProcessKey& process,
                                           const std::vector<ManualLevel>& levels) {
  const auto last =
      std::find_if(levels.rbegin(), levels.rend(), [&process](const ManualLevel& one) {
        return one.application.value_or(process.application) == process.application &&
               one.process_index.value_or(process.index) == process.index;
      });
  return last == levels.rend() ? std::nullopt : std::optional(*last);
}

}  // namespace

ManualLevel ManualLevel::read(const Json::Value& item, const Clock& clock) {
  ManualLevel manual{{},
                     {},
                     std::min(stored_index(item, "level"), kHighestLevel),
                     stored_instant(item, "expires_at_ms", clock),
                     stored_text(item, "reason")};
  if (item.isMember("application")) manual.application = stored_text(item, "application");
  if (item.isMember("process_index")) manual.process_index = stored_index(item, "process_index");
  return manual;
}

Json::Value ManualLevel::write(const Clock& clock) const {
  Json::Value item;
  if (application) item["application"] = *application;
  if (process_index) item["process_index"] = *process_index;
  item["level"] = level;
  store_instant(item, "expires_at_ms", expires_at, clock);
  item["reason"] = reason;
  return item;
}

DegradationLayer::DegradationLayer(Parts parts, StateDirectory& state)
    : parts_(parts), manual_(state, "levels", parts.clock), given_(state, "degraded", parts.clock) {
  for (const GivenLevel& one : given_.all()) unclaimed_[one.process_id] = one;
}

std::optional<DegradationLayer::Lease> DegradationLayer::lease_of(const ProcessKey& process) const {
  const std::scoped_lock lock(mutex_);
  const auto found = leases_.find(process);
  return found == leases_.end() ? std::nullopt : std::optional(found->second);
}

void DegradationLayer::add_layers(const PoolSnapshot& pool, wire::SetLayers& stack) const {
  const std::optional<Lease> lease = lease_of(pool.process);
  if (!lease) {
    add_held_layers(stack, kDegradation, pool);
    return;
  }
  const int first = stack.layers_size();
  add_entry_layers(stack, kDegradation,
                   preset_layers(*lease->policy, lease->presets, pool, parts_.policy.region()),
                   parts_.clock);
  for (int i = first; i < stack.layers_size(); ++i) {
    stack.mutable_layers(i)->set_expires_at(to_wire(lease->expires_at));
  }
}

std::string DegradationLayer::reason(std::string_view layer, const PoolSnapshot& changed) const {
  const std::optional<Lease> lease =
      layer == kDegradation ? lease_of(changed.process) : std::nullopt;
  return lease ? fmt::format("level {}: {}", lease->level, lease->reason) : "";
}

std::vector<DegradationLayer::Status> DegradationLayer::statuses() const {
  const std::scoped_lock lock(mutex_);
  return statuses_;
}

void DegradationLayer::update(Controller& controller) {
  const std::scoped_lock updating(update_mutex_);
  const Snapshot snapshot = parts_.table.snapshot();
  drop_ended(snapshot);
  std::map<ProcessKey, std::vector<PoolPointer>> members;
  for (const PoolPointer& member : parts_.table.all_live())
    members[member->process].push_back(member);

  const std::vector<ManualLevel> manual_levels = manual_.all();
  std::vector<Status> statuses;
  std::map<ProcessKey, Due> dues;
  for (const ProcessSnapshot& process : snapshot.processes) {
    if (process.gone_at || !process.degradation_level) continue;
    const std::optional<ManualLevel> manual = manual_level_of(process.key, manual_levels);
    Watch& watch = watch_of(process, members[process.key], manual.has_value());
    dues[process.key] = decide(watch, process, members[process.key], manual);
    statuses.push_back({process.key, watch.lease, watch.measured.level(),
                        *process.degradation_level, watch.measured.rules()});
  }
  store_given_levels();
  for (const auto& [key, due] : dues) send(due, watches_.at(key), members[key], controller);
  const std::scoped_lock lock(mutex_);
  statuses_ = std::move(statuses);
}

void DegradationLayer::drop_ended(const Snapshot& snapshot) {
  const Instant now = parts_.clock.now();
  const auto find_process = [&snapshot](const ProcessKey& key) -> const ProcessSnapshot* {
    const auto found = std::ranges::lower_bound(snapshot.processes, key, {}, &ProcessSnapshot::key);
    return found != snapshot.processes.end() && found->key == key ? &*found : nullptr;
  };
  // The next process to get a free index is another one.
  const auto has_ended = [&](const ManualLevel& one) {
    return one.expires_at <= now ||
           (one.process_index &&
            find_process({one.application.value_or(""), *one.process_index}) == nullptr);
  };
  manual_.edit(
      [&](std::vector<ManualLevel>& levels) { return std::erase_if(levels, has_ended) > 0; });
  std::erase_if(unclaimed_, [now](const auto& entry) { return entry.second.void_at <= now; });

  // A process that was out of reach for a whole lease has returned to 0 by itself.
  std::erase_if(watches_, [&](const auto& entry) {
    const ProcessSnapshot* process = find_process(entry.first);
    return process == nullptr || process->process_id != entry.second.process_id ||
           now - entry.second.seen_at >= kLevelLease;
  });
  const std::scoped_lock lock(mutex_);
  std::erase_if(leases_, [this](const auto& entry) { return !watches_.contains(entry.first); });
}

DegradationLayer::Watch& DegradationLayer::watch_of(const ProcessSnapshot& process,
                                                    const std::vector<PoolPointer>& members,
                                                    bool is_manual) {
  if (const auto found = watches_.find(process.key); found != watches_.end()) return found->second;
  const Instant now = parts_.clock.now();
  GivenLevel given;
  if (auto stored = unclaimed_.extract(process.process_id)) {
    given = std::move(stored.mapped());
  } else {
    given.level =
        level_of_held_presets(*parts_.policy.in_force(), process.key.application, members);
  }
  // A stale report may name a level whose lease has run out since.
  const std::uint32_t level = now - process.reported_at < kLevelLease
                                  ? std::min(given.level, *process.degradation_level)
                                  : 0;
  if (given.level > 0) store_at_ = now;
  Watch watch{process.process_id, ProcessLevel(is_manual ? 0 : level), Lease{level, now, {}}};
  return watches_.emplace(process.key, std::move(watch)).first->second;
}

DegradationLayer::Due DegradationLayer::decide(Watch& watch, const ProcessSnapshot& process,
                                               const std::vector<PoolPointer>& members,
                                               const std::optional<ManualLevel>& manual) {
  const Instant now = parts_.clock.now();
  watch.seen_at = now;
  const std::shared_ptr<const Policy> policy = parts_.policy.in_force();
  watch.measured.step(*policy, process, members, now);

  Lease next = next_lease(watch, manual, now);
  next.policy = policy;
  const Lease& last = watch.lease;
  const bool changed = next.level != last.level || next.by_hand_until != last.by_hand_until ||
                       policy != last.policy || process.link != watch.link;
  if (!changed && now - watch.renewed_at < kLevelRenewal) return Due::nothing;
  next.presets = presets_at(*policy, process.key.application, next.level);
  if (next.level != last.level) {
    log_level(process.key, last.level, next);
    store_at_ = now;
  }
  const bool degraded = next.level > 0 || last.level > 0 || *process.degradation_level > 0;
  watch.lease = std::move(next);
  watch.link = process.link;
  watch.renewed_at = now;
  const std::scoped_lock lock(mutex_);
  leases_[process.key] = watch.lease;
  if (!degraded) return Due::stacks;
  return changed ? Due::change : Due::renewal;
}

void DegradationLayer::store_given_levels() {
  const Instant now = parts_.clock.now();
  if (now < store_at_) return;
  std::vector<GivenLevel> levels;
  for (const auto& [key, watch] : watches_) {
    if (watch.lease.level == 0) continue;
    // It is renewed until the next write, and then lasts.
    levels.push_back({watch.process_id, watch.lease.level, watch.seen_at + 2 * kLevelLease});
  }
  for (const auto& [process_id, given] : unclaimed_) levels.push_back(given);
  store_at_ = levels.empty() ? Instant::max() : now + kLevelLease;
  given_.edit([&levels](std::vector<GivenLevel>& stored) {
    stored = std::move(levels);
    return true;
  });
}

void DegradationLayer::send(Due due, const Watch& watch, const std::vector<PoolPointer>& members,
                            Controller& controller) const {
  if (due == Due::nothing) return;
  if (due != Due::stacks) send_level(watch.link, watch.lease);
  if (due == Due::change) {
    controller.send_stacks(members, kDegradation);
  } else {
    controller.renew_stacks(with_layers_to_renew(members, watch.lease), kDegradation);
  }
}

DegradationLayer::Lease DegradationLayer::next_lease(const Watch& watch,
                                                     const std::optional<ManualLevel>& manual,
                                                     Instant now) {
  Lease next{watch.measured.level(), now + kLevelLease, watch.lease.reason};
  if (manual) {
    // With a measured level beneath it, to end with the manual one would be a dip to 0.
    if (next.level == 0) next.expires_at = std::min(next.expires_at, manual->expires_at);
    next.level = manual->level;
    next.reason = manual->reason.empty() ? "set by hand" : "set by hand: " + manual->reason;
    next.by_hand_until = manual->expires_at;
  } else if (watch.lease.by_hand_until) {
    next.reason = "the level set by hand ended";
  } else if (next.level != watch.lease.level || next.reason.empty()) {
    next.reason = watch.measured.cause();
  }
  return next;
}

std::vector<PoolPointer> DegradationLayer::with_layers_to_renew(std::vector<PoolPointer> members,
                                                                const Lease& lease) const {
  std::erase_if(members, [&](const PoolPointer& one) {
    return !holds_layer(*one, kDegradation) &&
           preset_layers(*lease.policy, lease.presets, *one, parts_.policy.region()).empty();
  });
  return members;
}

void DegradationLayer::send_level(LinkId link, const Lease& lease) const {
  wire::AgentMessage message;
  message.mutable_degradation()->set_level(lease.level);
  message.mutable_degradation()->set_expires_at(to_wire(lease.expires_at));
  parts_.links.send(link, message);
}

void DegradationLayer::log_level(const ProcessKey& process, std::uint32_t before,
                                 const Lease& lease) const {
  Json::Value difference;
  difference["degradation_level"]["before"] = before;
  difference["degradation_level"]["after"] = lease.level;
  parts_.changes.record({std::string(kDegradation),
                         "level",
                         {process.application, "*"},
                         {process.index},
                         difference,
                         {},
                         lease.reason});
}

}  // namespace poolwatch::agent
