#include "agent/policy/entry_layers.h"

#include <algorithm>
#include <utility>

#include "agent/control/layer_source.h"
#include "agent/control/overrides.h"

namespace poolwatch::agent {
namespace {

using contract::SettingId;

/// For each layer: whether later ones give all of its settings.
std::vector<bool> find_covered(const EntryLayers& layers) {
  static_assert(kMaxPolicyLayers >= contract::settings_of(Subject::pool).size(),
                "the uncovered ones must fit");
  std::vector<bool> covered(layers.size(), true);
  contract::PerSetting<bool> given;
  for (std::size_t i = layers.size(); i-- > 0;) {
    for (const contract::SettingSpec& spec : contract::kSettings) {
      if (layers[i].settings[spec.id] && !std::exchange(given[spec.id], true)) covered[i] = false;
    }
  }
  return covered;
}

}  // namespace

EntryLayers layers_of(const std::vector<PolicyEntry>& entries, const PoolSnapshot& pool,
                      const std::string& region, WallTime now) {
  EntryLayers layers;
  for (const PolicyEntry& entry : entries) {
    if (entry.ended(now) || !entry.matches(pool)) continue;
    const auto settings = entry.settings_for(region);
    if (settings && *settings != contract::SettingValues{})
      layers.push_back({*settings, entry.until});
  }
  return layers;
}

EntryLayers preset_layers(const Policy& policy, const std::vector<std::string>& presets,
                          const PoolSnapshot& pool, const std::string& region) {
  EntryLayers layers;
  for (auto name = presets.begin(); name != presets.end(); ++name) {
    if (std::ranges::contains(name + 1, presets.end(), *name)) continue;
    for (EntryLayer& layer : layers_of(policy.presets.at(*name), pool, region, {})) {
      if (setting_of(pool, SettingId::prestart_threads) == nullptr) {
        layer.settings[SettingId::prestart_threads].reset();
      }
      layer.preset = *name;
      if (layer.settings != contract::SettingValues{}) layers.push_back(std::move(layer));
    }
  }
  return layers;
}

std::optional<std::int64_t> regional_share(const Policy& policy,
                                           const std::vector<std::string>& presets,
                                           const PoolSnapshot& pool, const std::string& region,
                                           WallTime now) {
  std::optional<std::int64_t> share;
  const auto take = [&](const PolicyEntry& entry) {
    const auto part = entry.regional_threads.find(region);
    if (part != entry.regional_threads.end() && entry.matches(pool)) share = part->second;
  };
  for (const PolicyEntry& entry : policy.entries) {
    if (entry.ended(now)) continue;
    if (share && entry.settings[SettingId::max_threads] && entry.matches(pool)) share.reset();
    take(entry);
  }
  for (const std::string& name : presets) {
    const auto preset = policy.presets.find(name);
    if (preset != policy.presets.end()) std::ranges::for_each(preset->second, take);
  }
  return share;
}

void overlay(contract::SettingValues& values, const contract::SettingValues& upper) {
  for (const contract::SettingSpec& spec : contract::kSettings) {
    if (upper[spec.id]) values[spec.id] = upper[spec.id];
  }
  auto& core = values[SettingId::core_threads];
  auto& max = values[SettingId::max_threads];
  if (core && max && *core > *max) core = max = upper[SettingId::max_threads] ? max : core;
}

contract::SettingValues merged(const EntryLayers& layers) {
  contract::SettingValues values;
  for (const EntryLayer& layer : layers) overlay(values, layer.settings);
  return values;
}

void add_entry_layers(wire::SetLayers& stack, std::string_view kind, const EntryLayers& layers,
                      const Clock& clock) {
  const std::vector<bool> covered = find_covered(layers);
  std::size_t remaining = layers.size();
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (covered[i] && remaining > kMaxPolicyLayers) {
      --remaining;
      continue;
    }
    wire::Layer& layer = add_layer(stack, kind, layers[i].settings);
    layer.set_preset(layers[i].preset);
    if (layers[i].until) layer.set_expires_at(to_wire(clock.from_wall(*layers[i].until)));
  }
}

bool holds_layer(const PoolSnapshot& pool, std::string_view kind) {
  return std::ranges::contains(pool.report().configuration().layers(), kind, &wire::Layer::name);
}

void add_held_layers(wire::SetLayers& stack, std::string_view kind, const PoolSnapshot& pool) {
  for (const wire::Layer& layer : pool.report().configuration().layers()) {
    if (layer.name() == kind) (*stack.add_layers() = layer).clear_refusal();
  }
}

const wire::Setting* setting_of(const PoolSnapshot& pool, SettingId id) {
  const auto& settings = pool.report().configuration().settings();
  const auto found = std::ranges::find(settings, contract::spec_of(id).name, &wire::Setting::name);
  return found == settings.end() ? nullptr : &*found;
}

}  // namespace poolwatch::agent
