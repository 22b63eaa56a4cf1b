#pragma once

#include <string_view>

#include "agent/ingest/snapshot.h"
#include "proto/settings.h"

namespace poolwatch::agent {

/// The name of an override's layer, and the source that its changes are counted under.
inline constexpr std::string_view kManual = "manual";
/// The same, for an entry of the policy file.
inline constexpr std::string_view kPolicy = "policy";

/// Something that changes pools from below the manual overrides.
class LayerSource {
 public:
  virtual ~LayerSource() = default;

  /// Adds this source's layers for `pool`, lowest first. It must not block. When its answer
  /// changes, the source calls Controller::send_stacks().
  virtual void add_layers(const PoolSnapshot& pool, wire::SetLayers& stack) const = 0;
};

/// Puts a layer on top of `stack`.
inline wire::Layer& add_layer(wire::SetLayers& stack, std::string_view name,
                              const contract::SettingValues& values) {
  wire::Layer& layer = *stack.add_layers();
  layer.set_name(std::string(name));
  for (const contract::SettingSpec& spec : contract::kSettings) {
    const std::optional<std::int64_t> value = values[spec.id];
    if (!value) continue;
    wire::Setting& setting = *layer.add_settings();
    setting.set_name(std::string(spec.name));
    setting.set_value(*value);
  }
  return layer;
}

}  // namespace poolwatch::agent
