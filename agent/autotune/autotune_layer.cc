#include "agent/autotune/autotune_layer.h"

#include <algorithm>

#include "agent/control/settings_json.h"
#include "agent/policy/entry_layers.h"

namespace poolwatch::agent {

void AutotuneLayer::Tuned::drop_tuner() {
  if (!tuner) return;
  kept += tuner->kept();
  reverted += tuner->reverted();
  tuner.reset();
}

std::optional<std::int64_t> AutotuneLayer::Tuned::layer_size() const {
  if (!tuner || tuner->size() == tuner->leeway().own) return std::nullopt;
  return tuner->size();
}

AutotuneChoice AutotuneLayer::choice_for(const PoolSnapshot& pool) const {
  return policy_.in_force()->autotune_of(pool, clock_.wall_now());
}

std::optional<std::int64_t> AutotuneLayer::share_of(const PoolSnapshot& pool) const {
  std::vector<std::string> scheduled;
  for (const wire::Layer& layer : pool.report().configuration().layers()) {
    if (layer.name() == kSchedule) scheduled.push_back(layer.preset());
  }
  return regional_share(*policy_.in_force(), scheduled, pool, policy_.region(), clock_.wall_now());
}

void AutotuneLayer::add_layers(const PoolSnapshot& pool, wire::SetLayers& stack) const {
  const AutotuneChoice choice = choice_for(pool);
  if (!choice.on) return;
  const wire::Configuration& held = pool.report().configuration();
  std::optional<std::int64_t> size = autotuned_size(held);
  {
    const std::scoped_lock lock(mutex_);
    const auto found = pools_.find({pool.process, pool.name});
    if (found != pools_.end() && found->second.tuner) size = found->second.layer_size();
  }
  contract::SettingValues values;
  values[contract::SettingId::max_threads] = size;
  // A probe may have none.
  if (values_of(held.settings())[contract::SettingId::core_threads]) {
    values[contract::SettingId::core_threads] = size;
  }
  add_entry_layers(stack, kAutotune, {{values, choice.until}}, clock_);
}

std::string AutotuneLayer::reason(std::string_view layer, const PoolSnapshot& changed) const {
  if (layer != kAutotune) return {};
  const std::scoped_lock lock(mutex_);
  const auto found = pools_.find({changed.process, changed.name});
  return found != pools_.end() && found->second.tuner ? found->second.tuner->reason() : "";
}

std::vector<PoolPointer> AutotuneLayer::on_pool_report(const PoolPointer& pool) {
  if (pool->report().subject() != wire::POOL || !pool->live()) return {};
  const AutotuneChoice choice = choice_for(*pool);
  const std::optional<std::int64_t> share = choice.on ? share_of(*pool) : std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (!choice.on) {
    // Its counters stay, or they would fall when autotune is turned on again.
    if (const auto found = pools_.find({pool->process, pool->name}); found != pools_.end()) {
      found->second.drop_tuner();
      found->second.pool = pool;
      found->second.obstacle.clear();
    }
    return {};
  }
  const wire::Configuration& held = pool->report().configuration();
  const Result<Leeway> leeway = Leeway::of(held, choice, share);
  Tuned& tuned = pools_[{pool->process, pool->name}];
  const std::optional<std::int64_t> sent = tuned.tuner ? tuned.layer_size() : autotuned_size(held);
  if (!leeway || (tuned.pool && tuned.pool->report().generation() != pool->report().generation())) {
    tuned.drop_tuner();
  }
  tuned.pool = pool;
  tuned.is_recorded = false;
  if (!leeway) {
    tuned.obstacle = leeway.error().message;
    return {};
  }
  if (tuned.tuner) {
    tuned.tuner->fit(*leeway, pool->latest->taken_at);
  } else {
    tuned.tuner.emplace(sent.value_or(leeway->own), *leeway, pool->latest->taken_at);
  }
  return tuned.layer_size() == sent ? std::vector<PoolPointer>() : std::vector{pool};
}

std::vector<PoolPointer> AutotuneLayer::on_process_report(const ProcessSnapshot& process) {
  std::vector<PoolPointer> moved;
  const std::scoped_lock lock(mutex_);
  for (auto next = pools_.lower_bound({process.key, ""});
       next != pools_.end() && next->first.first == process.key; ++next) {
    Tuned& tuned = next->second;
    if (!tuned.tuner || std::exchange(tuned.is_recorded, true)) continue;
    const Reading& reading = *tuned.pool->latest;
    const wire::Configuration& held = reading.report.configuration();
    const std::optional<std::int64_t> sent = tuned.layer_size();
    if (layer_that_overrules(held)) {
      tuned.tuner->pause(reading.taken_at);
    } else {
      tuned.tuner->record(LoadPoint::of(reading, process.cpu),
                          values_of(held.settings())[contract::SettingId::max_threads].value_or(0));
    }
    if (tuned.layer_size() != sent) moved.push_back(tuned.pool);
  }
  return moved;
}

void AutotuneLayer::prune(const Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  if (pools_.empty()) return;
  decltype(pools_) known;
  for (const PoolPointer& pool : snapshot.pools) {
    auto node = pools_.extract({pool->process, pool->name});
    if (!node) continue;
    Tuned& tuned = node.mapped();
    if (!pool->live() && pool->latest->taken_at >= tuned.pool->latest->taken_at) {
      tuned.pool = pool;
      tuned.drop_tuner();
    }
    known.insert(std::move(node));
  }
  // The rest are gone from the table, or came after the snapshot.
  std::erase_if(pools_, [&](const auto& entry) {
    const PoolSnapshot& pool = *entry.second.pool;
    return !pool.live() || snapshot.taken_at - pool.latest->taken_at > std::chrono::seconds(5);
  });
  pools_.merge(known);
}

std::vector<AutotuneStatus> AutotuneLayer::statuses() const {
  std::vector<AutotuneStatus> all;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, tuned] : pools_) {
    AutotuneStatus& status = all.emplace_back();
    status.pool = tuned.pool;
    status.kept = tuned.kept;
    status.reverted = tuned.reverted;
    if (!tuned.tuner) {
      if (tuned.pool->live() && !tuned.obstacle.empty()) status.state = "unable";
      status.note = tuned.obstacle;
      continue;
    }
    const Tuner& tuner = *tuned.tuner;
    const auto higher = layer_that_overrules(tuned.pool->report().configuration());
    status.state = higher ? "paused" : tuner.is_trying() ? "trying" : "holding";
    status.note = higher ? "A " + *higher + " layer sets the size." : tuner.note();
    status.threads = tuner.size();
    status.leeway = tuner.leeway();
    status.last_step = tuner.reason();
    status.kept += tuner.kept();
    status.reverted += tuner.reverted();
  }
  return all;
}

}  // namespace poolwatch::agent
