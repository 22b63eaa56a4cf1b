#include "client/src/tuning/layers.h"

#include <algorithm>

namespace poolwatch::internal {
namespace {

using contract::kSettings;
using contract::SettingSpec;

constexpr std::int64_t kDefaultThreadBound = 1024;
constexpr std::int64_t kDefaultQueueBound = 1'000'000;
constexpr std::int64_t kDefaultTimeoutBound = 60'000 * contract::kMillisecond;

SettingValues with_defaults(const CodeLayer& code) {
  SettingValues values = code.written;
  if (code.is_probe() || code.subject == contract::Subject::breaker) return values;
  auto& core = values[SettingId::core_threads];
  auto& max = values[SettingId::max_threads];
  if (!core) core = std::min(code.cpus, max.value_or(code.cpus));
  if (!max) max = std::max<std::int64_t>(*core, 1);
  return values;
}

SettingValues upper_bounds(const CodeLayer& code, const SettingValues& own) {
  const std::int64_t own_threads =
      std::max(own[SettingId::max_threads].value_or(0), own[SettingId::core_threads].value_or(0));
  const bool serial = code.began_serial && own_threads == 1;
  SettingValues bounds;
  bounds[SettingId::max_threads] =
      code.bounds.max_threads.value_or(serial ? 1 : std::max(kDefaultThreadBound, own_threads));
  bounds[SettingId::core_threads] = bounds[SettingId::max_threads];
  bounds[SettingId::queue_capacity] = code.bounds.queue_capacity.value_or(
      std::max(kDefaultQueueBound, own[SettingId::queue_capacity].value_or(0)));
  bounds[SettingId::timeout] = code.max_timeout.value_or(
      std::max(kDefaultTimeoutBound, own[SettingId::timeout].value_or(0)));
  return bounds;
}

std::optional<std::string> find_excess(const SettingValues& values, const SettingValues& bounds) {
  for (const SettingId id : {SettingId::max_threads, SettingId::core_threads,
                             SettingId::queue_capacity, SettingId::timeout}) {
    const auto value = values[id];
    const auto bound = bounds[id];
    if (!value || !bound || *value <= *bound) continue;
    const SettingSpec& spec = contract::spec_of(id);
    return std::string(spec.name) + " " + contract::format_setting(spec, *value) +
           " is above the application's bound of " + contract::format_setting(spec, *bound);
  }
  return std::nullopt;
}

/// At a limit, submitting waits under `block` and `caller_runs`, and otherwise throws.
bool copes_with_rate_limits(const CodeLayer& code) {
  if (code.written[SettingId::rate_limit] > 0 || code.written[SettingId::tag_rate_limit] > 0) {
    return true;
  }
  const auto may_have = [&](WhenFull policy) {
    const auto& allowed = code.bounds.when_full;
    return code.written[SettingId::when_full] == static_cast<std::int64_t>(policy) ||
           std::ranges::contains(allowed, policy);
  };
  return (!may_have(WhenFull::caller_runs) || may_have(WhenFull::block)) &&
         (!may_have(WhenFull::drop_oldest) || may_have(WhenFull::reject));
}

std::optional<std::string> find_unwanted_limit(const SettingValues& values, const CodeLayer& code) {
  if (code.bounds.rate_limits.value_or(copes_with_rate_limits(code))) return std::nullopt;
  for (const SettingId id :
       {SettingId::rate_limit, SettingId::tag_rate_limit, SettingId::rate_warm_up}) {
    if (!values[id] || values[id] == code.written[id]) continue;
    return std::string(contract::spec_of(id).name) +
           (code.bounds.rate_limits
                ? " is fixed by the application's bounds.rate_limits"
                : " would make submitting wait or throw where the application's code does not "
                  "expect it; it can allow this in bounds.rate_limits");
  }
  return std::nullopt;
}

/// A change of what submitting does needs the code's consent.
std::optional<std::string> find_broken_reliance(const SettingValues& values,
                                                const CodeLayer& code) {
  const auto policy = values[SettingId::when_full];
  const auto& allowed = code.bounds.when_full;
  if (policy && policy != code.written[SettingId::when_full] &&
      !std::ranges::contains(allowed, static_cast<WhenFull>(*policy))) {
    return "when_full " + std::string(contract::kWhenFullNames[*policy]) +
           " would change what the application's code relies on; it can allow this in "
           "bounds.when_full";
  }
  if (values[SettingId::queue_timeout].value_or(0) > 0 && !code.bounds.queue_timeout &&
      code.written[SettingId::queue_timeout].value_or(0) == 0) {
    return "a queue_timeout would drop work that the pool has accepted; the application can allow "
           "this in bounds.queue_timeout";
  }
  return find_unwanted_limit(values, code);
}

std::optional<std::string> find_unsupported(const Layer& layer, const CodeLayer& code,
                                            const SettingValues& own) {
  if (!layer.unknown_setting.empty()) {
    return "this client (" POOLWATCH_VERSION ") has no setting " + layer.unknown_setting;
  }
  for (const SettingSpec& spec : kSettings) {
    if (!layer.values[spec.id]) continue;
    const auto known = contract::settings_of(code.subject);
    if (spec.id < known.front().id || spec.id > known.back().id) {
      return "a " + noun_for(code.subject) + " has no " + std::string(spec.name);
    }
    const bool is_size = spec.id == SettingId::core_threads || spec.id == SettingId::max_threads ||
                         spec.id == SettingId::queue_capacity;
    if (is_size && !code.resizable) {
      return std::string(spec.name) + " cannot change: the pool's probe has no resize callback";
    }
    if (!own[spec.id]) return "the pool's probe has no " + std::string(spec.name);
  }
  return std::nullopt;
}

std::optional<Refusal> judge(const Layer& layer, const CodeLayer& code, const SettingValues& own,
                             const SettingValues& bounds) {
  if (auto cause = contract::find_fault(layer.values)) return Refusal{Status::invalid, *cause};
  if (auto cause = find_unsupported(layer, code, own)) return Refusal{Status::unsupported, *cause};
  auto cause = find_excess(layer.values, bounds);
  if (!cause) cause = find_broken_reliance(layer.values, code);
  if (cause) return Refusal{Status::out_of_bounds, *cause};
  return std::nullopt;
}

}  // namespace

bool is_serial(const SettingValues& written) {
  const auto max = written[SettingId::max_threads];
  return max ? max == 1 : written[SettingId::core_threads] == 1;
}

bool probe_may_have(SettingId id) {
  return id == SettingId::core_threads || id == SettingId::max_threads ||
         id == SettingId::queue_capacity || id == SettingId::stuck_after ||
         id == SettingId::latency_objective || id == SettingId::overload_percent;
}

std::optional<std::string> find_fault(const CodeLayer& code) {
  if (auto fault = contract::find_fault(code.written)) return fault;
  SettingValues bounds;
  bounds[SettingId::max_threads] = code.bounds.max_threads;
  bounds[SettingId::queue_capacity] = code.bounds.queue_capacity;
  if (auto fault = contract::find_fault(bounds)) return "bounds." + *fault;
  const SettingValues own = with_defaults(code);
  return find_excess(own, upper_bounds(code, own));
}

Configuration merge(const CodeLayer& code, std::span<const Layer> layers, TimePoint now) {
  const SettingValues own = with_defaults(code);
  Configuration merged{
      .values = own, .sources = {}, .layers = {}, .bounds = upper_bounds(code, own)};
  merged.code_max_threads = own[SettingId::max_threads];
  merged.code_queue_capacity = own[SettingId::queue_capacity];
  for (const SettingSpec& spec : kSettings) {
    merged.sources[spec.id] = kCodeSource;
    if (!own[spec.id] || !code.resizable) merged.bounds[spec.id].reset();
  }

  SettingId leader = SettingId::max_threads;
  for (const Layer& offered : layers) {
    if (offered.expires_at && *offered.expires_at <= now) continue;
    Layer& layer = merged.layers.emplace_back(offered);
    layer.refusal = judge(layer, code, own, merged.bounds);
    if (layer.refusal) continue;
    for (const SettingSpec& spec : kSettings) {
      if (!layer.values[spec.id]) continue;
      merged.values[spec.id] = layer.values[spec.id];
      merged.sources[spec.id] = layer.name;
      if (spec.id == SettingId::core_threads || spec.id == SettingId::max_threads) leader = spec.id;
    }
  }

  const auto core = merged.values[SettingId::core_threads];
  const auto max = merged.values[SettingId::max_threads];
  if (core && max && *core > *max) {
    const SettingId follower =
        leader == SettingId::max_threads ? SettingId::core_threads : SettingId::max_threads;
    merged.values[follower] = merged.values[leader];
    merged.sources[follower] = merged.sources[leader];
  }
  return merged;
}

}  // namespace poolwatch::internal
