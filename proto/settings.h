#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

/// The table of live settings. Validation and the wire, JSON and command-line forms all follow from
/// it: a new setting is a new row here, and the code that obeys it.
namespace poolwatch::contract {

/// What has settings. As Subject on the wire.
enum class Subject : std::uint8_t { pool, breaker };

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
  prestart_threads,
  rate_limit,
  rate_warm_up,
  tag_rate_limit,
  overload_percent,
  // A breaker's, from here on.
  timeout,
  minimum_calls,
  window,
  error_percent,
  open_for,
  force,
};

enum class SettingKind : std::uint8_t {
  count,
  duration,           ///< In nanoseconds.
  optional_duration,  ///< In nanoseconds; 0 is written "none".
  choice,             ///< An index into `choices`.
  rate,               ///< In 1/kRateScale a second; 0 is written "none".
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
inline constexpr std::int64_t kRateScale = 1000;
inline constexpr std::int64_t kHighestRate = 1'000'000'000 * kRateScale;
inline constexpr std::int64_t kMillisecond = 1'000'000;
inline constexpr std::int64_t kHour = 3'600'000 * kMillisecond;
inline constexpr std::array<std::string_view, 3> kForceNames = {"none", "open", "closed"};
inline constexpr std::array<std::string_view, 4> kWhenFullNames = {"reject", "caller_runs", "block",
                                                                   "drop_oldest"};

/// In the order of SettingId.
inline constexpr std::array<SettingSpec, 20> kSettings = {{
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
    {SettingId::prestart_threads, "prestart_threads", "prestart", SettingKind::count, 0,
     kMostThreads, "Core threads that start at once, rather than on demand"},
    {SettingId::rate_limit, "rate_limit", "rate-limit", SettingKind::rate, 0, kHighestRate,
     "Tasks admitted a second"},
    {SettingId::rate_warm_up, "rate_warm_up", "rate-warm-up", SettingKind::optional_duration, 0,
     kHour, "How long a cold pool takes from a third of rate_limit to all of it"},
    {SettingId::tag_rate_limit, "tag_rate_limit", "tag-rate-limit", SettingKind::rate, 0,
     kHighestRate, "Tasks admitted a second for each tag"},
    {SettingId::overload_percent, "overload_percent", "overload-percent", SettingKind::count, 1,
     100, "How full the queue is when the pool says that it is overloaded"},

    {SettingId::timeout, "timeout", "timeout", SettingKind::duration, kMillisecond,
     kLongestDuration, "How long a call may wait and run"},
    {SettingId::minimum_calls, "minimum_calls", "minimum-calls", SettingKind::count, 1,
     1'000'000'000, "Calls that the window must hold before errors can open the breaker"},
    {SettingId::window, "window", "window", SettingKind::duration, 10 * kMillisecond, kHour,
     "How far back calls count"},
    {SettingId::error_percent, "error_percent", "error-percent", SettingKind::count, 1, 100,
     "The share of errors in the window that opens the breaker"},
    {SettingId::open_for, "open_for", "open-for", SettingKind::duration, kMillisecond,
     kLongestDuration, "How long the breaker stays open before one trial call"},
    {SettingId::force, "force", "force", SettingKind::choice, 0, kForceNames.size() - 1,
     "Holds the breaker open or closed, whatever the errors", kForceNames},
}};

constexpr std::span<const SettingSpec> settings_of(Subject subject) {
  constexpr auto kOfPools = static_cast<std::size_t>(SettingId::timeout);
  const std::span<const SettingSpec> all = kSettings;
  return subject == Subject::pool ? all.first(kOfPools) : all.subspan(kOfPools);
}

/// One T for each setting.
template <typename T>
class PerSetting {
 public:
  T& operator[](SettingId id) { return items_[std::to_underlying(id)]; }
  const T& operator[](SettingId id) const { return items_[std::to_underlying(id)]; }
  bool operator==(const PerSetting&) const = default;

 private:
  std::array<T, kSettings.size()> items_{};
};

/// Some or all of the settings of a pool, or of a breaker.
using SettingValues = PerSetting<std::optional<std::int64_t>>;

constexpr const SettingSpec& spec_of(SettingId id) { return kSettings[std::to_underlying(id)]; }

/// Null if no setting has this name.
const SettingSpec* find_setting(std::string_view name);

/// As people write it: "160", "1m30s", "0.5/s", "none", "caller_runs".
std::string format_setting(const SettingSpec& spec, std::int64_t value);

/// The inverse of format_setting(). It checks the form; find_fault() checks the range.
std::optional<std::int64_t> parse_setting(const SettingSpec& spec, std::string_view text);

/// What parse_setting() takes, for help and error texts: "a whole number".
std::string describe_form(const SettingSpec& spec);

/// Why these values cannot stand together in one layer, if so: one is out of range, or
/// core_threads is above max_threads.
std::optional<std::string> find_fault(const SettingValues& values);

}  // namespace poolwatch::contract
