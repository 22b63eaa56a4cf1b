#include "agent/peaks/signals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "agent/control/layer_source.h"
#include "agent/control/settings_json.h"
#include "agent/policy/entry_layers.h"

namespace poolwatch::agent {
namespace {

using contract::SettingId;
using NamedCounts = google::protobuf::RepeatedPtrField<wire::NamedCount>;

constexpr std::chrono::seconds kErrorWindow{10};
/// A busy pool needs less than the whole window for a steady figure, and a short burst of errors
/// then passes as quickly as it came.
constexpr double kAmpleTasks = 200;
/// The kernel counts CPU time in ticks.
constexpr std::chrono::milliseconds kShortestCpuStep{500};
constexpr double kSheddingShare = 0.01;

/// Each reason for a rejection, and the setting that gives it.
constexpr auto kRejectionCauses = std::to_array<std::pair<std::string_view, SettingId>>({
    {"rate_limited", SettingId::rate_limit},
    {"tag_rate_limited", SettingId::tag_rate_limit},
    {"queue_full", SettingId::queue_capacity},
    {"caller_runs", SettingId::queue_capacity},
    {"evicted", SettingId::queue_capacity},
    {"expired", SettingId::queue_timeout},
});

double count_rise(std::uint64_t before, std::uint64_t after) {
  return static_cast<double>(after - std::min(before, after));
}

double count_rise(const NamedCounts& before, const NamedCounts& after, std::string_view name) {
  const auto count_in = [name](const NamedCounts& counts) {
    const auto found = std::ranges::find(counts, name, &wire::NamedCount::name);
    return found == counts.end() ? 0 : found->count();
  };
  return count_rise(count_in(before), count_in(after));
}

bool is_set_by_level(const PoolSnapshot& pool, SettingId id) {
  const wire::Setting* setting = setting_of(pool, id);
  return setting != nullptr && setting->layer() == kDegradation;
}

std::optional<std::int64_t> capacity_without_level(const wire::Configuration& pool) {
  std::optional<std::int64_t> capacity;
  if (pool.has_code_queue_capacity()) capacity = pool.code_queue_capacity();
  for (const wire::Layer& layer : pool.layers()) {
    if (layer.name() == kDegradation || !layer.refusal().empty()) continue;
    if (const auto given = values_of(layer.settings())[SettingId::queue_capacity]) capacity = given;
  }
  return capacity;
}

/// To a millionth of a percent, so that a signal right at its threshold is not a hair above it.
double percent_of(double part, double whole) {
  return whole > 0 ? std::round(1e8 * part / whole) / 1e6 : 0;
}

const std::string& pool_name_of(const PoolSnapshot& member) {
  return member.subject == Subject::pool ? member.name : member.report().breaker().pool();
}

}  // namespace

ProcessSignals::Step ProcessSignals::pool_step(const PoolSnapshot& before,
                                               const PoolSnapshot& after, bool breaker_degraded) {
  const wire::Counters& from = before.report().counters();
  const wire::Counters& to = after.report().counters();
  Step step{.at = after.latest->taken_at, .offered = count_rise(from.submitted(), to.submitted())};
  // A task that a preset's timeout stops may fail for that. The breaker can tell; the pool cannot.
  if (!breaker_degraded) {
    step.errors = count_rise(from.completed_error(), to.completed_error());
    step.ended = step.errors + count_rise(from.completed_ok(), to.completed_ok());
  }
  for (const auto& [reason, setting] : kRejectionCauses) {
    if (is_set_by_level(after, setting))
      step.shed += count_rise(from.rejected(), to.rejected(), reason);
  }
  return step;
}

ProcessSignals::Step ProcessSignals::breaker_step(const PoolSnapshot& before,
                                                  const PoolSnapshot& after, bool pool_degraded) {
  const wire::BreakerReport& from = before.report().breaker();
  const wire::BreakerReport& to = after.report().breaker();
  const auto calls = [&](std::string_view outcome) {
    return count_rise(from.calls(), to.calls(), outcome);
  };
  Step step{.at = after.latest->taken_at, .errors = calls("error")};
  (is_set_by_level(after, SettingId::timeout) ? step.shed : step.errors) += calls("timeout");
  // An open breaker hides the errors that opened it, so the calls that it spares stand for them.
  if (pool_degraded || holds_layer(after, kDegradation)) {
    step.shed += calls("short_circuited");
  } else if (from.state() != "forced_open" && to.state() != "forced_open") {
    step.errors += calls("short_circuited");
  }
  step.ended = step.errors + calls("ok");
  step.offered = step.ended + step.shed;
  return step;
}

void ProcessSignals::observe(const ProcessSnapshot& process,
                             const std::vector<PoolPointer>& members, Instant now) {
  fresh_ = now - process.reported_at <= kSignalLife;
  if (process.cpu) observe_cpu(*process.cpu);

  std::set<std::string_view> degraded_pools;
  std::set<std::string_view> with_degraded_timeout;
  for (const PoolPointer& member : members) {
    if (member->subject == Subject::pool && holds_layer(*member, kDegradation))
      degraded_pools.insert(member->name);
    if (is_set_by_level(*member, SettingId::timeout))
      with_degraded_timeout.insert(pool_name_of(*member));
  }

  auto earlier = std::exchange(sources_, {});
  shedding_ = false;
  for (const PoolPointer& member : members) {
    if (now - member->latest->taken_at > kSignalLife) continue;
    const std::pair key(member->subject, member->name);
    Source& source = sources_[key] = std::move(earlier[key]);
    if (source.last && source.last->latest != member->latest) {
      source.steps.push_back(
          member->subject == Subject::pool
              ? pool_step(*source.last, *member, with_degraded_timeout.contains(member->name))
              : breaker_step(*source.last, *member,
                             degraded_pools.contains(pool_name_of(*member))));
    }
    source.last = member;
    std::erase_if(source.steps, [now](const Step& step) { return now - step.at >= kErrorWindow; });
    if (!source.steps.empty() &&
        source.steps.back().shed > kSheddingShare * source.steps.back().offered) {
      shedding_ = true;
    }
  }
}

void ProcessSignals::observe_cpu(const wire::ProcessCpu& cpu) {
  if (cpu_) {
    const Duration time = from_wire(cpu.taken_at()) - from_wire(cpu_->taken_at());
    if (time < kShortestCpuStep) return;
    cpu_percent_ =
        percent_of(cpu.used_seconds() - cpu_->used_seconds(), to_seconds(time) * cpu.usable());
  }
  cpu_ = cpu;
}

double ProcessSignals::Source::error_percent(std::int64_t minimum_tasks) const {
  const auto minimum = static_cast<double>(minimum_tasks);
  Step sum;
  for (auto step = steps.rbegin();
       step != steps.rend() && sum.ended < std::max(minimum, kAmpleTasks); ++step) {
    sum.ended += step->ended;
    sum.errors += step->errors;
  }
  return sum.ended >= minimum ? percent_of(sum.errors, sum.ended) : 0;
}

std::optional<SignalSample> ProcessSignals::sample(const DegradationRule& rule) const {
  if (!fresh_) return std::nullopt;
  if (rule.trigger->signal == Signal::cpu)
    return SignalSample{cpu_percent_, cpu_percent_, shedding_};
  SignalSample worst{.shedding = shedding_};
  for (const auto& [key, source] : sources_) {
    if (!rule.target.name.matches(pool_name_of(*source.last))) continue;
    if (rule.trigger->signal == Signal::errors) {
      worst.percent = std::max(worst.percent, source.error_percent(rule.trigger->minimum_tasks));
    } else if (const wire::Setting* capacity =
                   setting_of(*source.last, SettingId::queue_capacity)) {
      const auto fill = [queued = source.last->report().gauges().queue_size()](std::int64_t room) {
        return std::min(percent_of(static_cast<double>(queued), static_cast<double>(room)), 100.0);
      };
      worst.percent = std::max(worst.percent, fill(capacity->value()));
      // A backlog that fits only in a preset's longer queue is no recovery.
      if (const auto own = capacity_without_level(source.last->report().configuration())) {
        worst.unaided_percent = std::max(worst.unaided_percent, fill(*own));
      }
    }
  }
  worst.unaided_percent = std::max(worst.unaided_percent, worst.percent);
  return worst;
}

}  // namespace poolwatch::agent
