#include "client/src/tuning/settings_values.h"

#include <type_traits>

namespace poolwatch::internal {
namespace {

template <typename AnySettings, typename Visit>
void for_each_field(AnySettings& settings, Visit visit) {
  using contract::SettingId;
  visit(SettingId::core_threads, settings.core_threads);
  visit(SettingId::max_threads, settings.max_threads);
  visit(SettingId::queue_capacity, settings.queue_capacity);
  visit(SettingId::grow_threshold, settings.grow_threshold);
  visit(SettingId::keep_alive, settings.keep_alive);
  visit(SettingId::when_full, settings.when_full);
  visit(SettingId::queue_timeout, settings.queue_timeout);
  visit(SettingId::stuck_after, settings.stuck_after);
  visit(SettingId::latency_objective, settings.latency_objective);
}

}  // namespace

contract::SettingValues to_values(const Settings& settings) {
  contract::SettingValues values;
  for_each_field(settings, [&]<typename T>(contract::SettingId id, const std::optional<T>& field) {
    if (!field) return;
    if constexpr (std::is_same_v<T, std::chrono::nanoseconds>) {
      values[id] = field->count();
    } else {
      values[id] = static_cast<std::int64_t>(*field);
    }
  });
  return values;
}

Settings to_settings(const contract::SettingValues& values) {
  Settings settings;
  for_each_field(settings, [&]<typename T>(contract::SettingId id, std::optional<T>& field) {
    if (const auto value = values[id]) field = static_cast<T>(*value);
  });
  return settings;
}

}  // namespace poolwatch::internal
