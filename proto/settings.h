#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// The table of live settings. Validation and the wire, JSON and command-line forms all follow from
/// it: a new setting is a new row here, and the code that obeys it.
namespace poolwatch::contract {

enum class SettingId : std::uint8_t {
  core_threads,
  max_threads,
  queue_capacity,
  grow_threshold,
  keep_alive,
  when_full,
  queue_timeout,
  stuck_after,
  latency_objective,
};

enum class SettingKind : std::uint8_t {
  count,
  duration,           ///< In nanoseconds.
  optional_duration,  ///< In nanoseconds; 0 is written "none".
  choice,             ///< An index into `choices`.
};

struct SettingSpec {
  SettingId id;
  std::string_view name;
  std::string_view flag;
  SettingKind kind;
  std::int64_t min;
  std::int64_t max;
  std::string_view help;
  std::span<const std::string_view> choices = {};
};

inline constexpr std::int64_t kMostThreads = 65'536;
inline constexpr std::int64_t kMostQueued = 1'000'000'000;
inline constexpr std::int64_t kLongestDuration = 365 * 86'400'000'000'000;
inline constexpr std::array<std::string_view, 4> kWhenFullNames = {"reject", "caller_runs", "block",
                                                                   "drop_oldest"};

/// In the order of SettingId.
inline constexpr std::array<SettingSpec, 9> kSettings = {{
    {SettingId::core_threads, "core_threads", "core", SettingKind::count, 0, kMostThreads,
     "Threads that are kept when idle"},
    {SettingId::max_threads, "max_threads", "max", SettingKind::count, 1, kMostThreads,
     "The most threads that may run"},
    {SettingId::queue_capacity, "queue_capacity", "queue", SettingKind::count, 0, kMostQueued,
     "Tasks that may wait; 0 is direct hand-off"},
    {SettingId::grow_threshold, "grow_threshold", "grow-threshold", SettingKind::count, 0,
     kMostQueued, "Tasks that may wait before a thread beyond core starts"},
    {SettingId::keep_alive, "keep_alive", "keep-alive", SettingKind::duration, 0, kLongestDuration,
     "How long a thread beyond core may be idle"},
    {SettingId::when_full, "when_full", "when-full", SettingKind::choice, 0,
     kWhenFullNames.size() - 1, "What happens to a task that finds the pool full", kWhenFullNames},
    {SettingId::queue_timeout, "queue_timeout", "queue-timeout", SettingKind::optional_duration, 0,
     kLongestDuration, "A task that waited longer is never started"},
    {SettingId::stuck_after, "stuck_after", "stuck-after", SettingKind::duration, 1,
     kLongestDuration, "A task that has run longer counts as stuck"},
    {SettingId::latency_objective, "latency_objective", "latency-objective", SettingKind::duration,
     1, kLongestDuration, "A task that runs, or waits, longer counts as slow"},
}};

/// One T for each setting.
template <typename T>
class PerSetting {
 public:
  T& operator[](SettingId id) { return items_[static_cast<std::size_t>(id)]; }
  const T& operator[](SettingId id) const { return items_[static_cast<std::size_t>(id)]; }
  bool operator==(const PerSetting&) const = default;

 private:
  std::array<T, kSettings.size()> items_{};
};

/// Some or all of a pool's settings.
using SettingValues = PerSetting<std::optional<std::int64_t>>;

constexpr const SettingSpec& spec_of(SettingId id) {
  return kSettings[static_cast<std::size_t>(id)];
}

/// Null if no setting has this name.
const SettingSpec* find_setting(std::string_view name);

/// As people write it: "160", "1m30s", "none", "caller_runs".
std::string format_setting(const SettingSpec& spec, std::int64_t value);

/// The inverse of format_setting(). It checks the form; find_fault() checks the range.
std::optional<std::int64_t> parse_setting(const SettingSpec& spec, std::string_view text);

/// What parse_setting() takes, for help and error texts: "a whole number".
std::string describe_form(const SettingSpec& spec);

/// Why these values cannot stand together in one layer, if so: one is out of range, or
/// core_threads is above max_threads.
std::optional<std::string> find_fault(const SettingValues& values);

}  // namespace poolwatch::contract
