#include "agent/ingest/report_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "agent/safe_text.h"
#include "proto/buckets.h"
#include "proto/limits.h"

namespace poolwatch::agent {
namespace {

/// Leaves room for the suffix that a client gives to a second pool of one name.
constexpr std::size_t kLongestText = 2 * contract::kMaxNameBytes;
constexpr std::size_t kMostNamedCounts = 32;

std::optional<std::string> name_fault(std::string_view what, std::string_view name) {
  if (name.empty()) return fmt::format("{} is empty", what);
  if (name.size() > kLongestText) return fmt::format("{} is above {} bytes", what, kLongestText);
  return std::nullopt;
}

/// Each item becomes a series, so their names must be few and distinct.
template <typename Items, typename NameOf>
std::optional<std::string> list_fault(std::string_view what, const Items& items, NameOf name_of,
                                      std::size_t most) {
  if (static_cast<std::size_t>(items.size()) > most) {
    return fmt::format("it lists {} more than {} times", what, most);
  }
  std::vector<std::string_view> names;
  for (const auto& item : items) {
    names.emplace_back(std::invoke(name_of, item));
    if (auto fault = name_fault(what, names.back())) return fault;
  }
  std::ranges::sort(names);
  const auto repeated = std::ranges::adjacent_find(names);
  if (repeated == names.end()) return std::nullopt;
  return fmt::format("it lists {} \"{}\" twice", what, *repeated);
}

/// An empty item takes two bytes on the wire, and a hundred in the table.
std::optional<std::string> size_fault(const wire::Configuration& configuration) {
  constexpr int kMostSettings = 64;
  if (std::cmp_greater(configuration.layers_size(), contract::kMaxLayers)) {
    return fmt::format("it has more than {} layers", contract::kMaxLayers);
  }
  int settings = std::max(configuration.settings_size(), configuration.bounds_size());
  for (const wire::Layer& layer : configuration.layers()) {
    settings = std::max(settings, layer.settings_size());
  }
  if (settings > kMostSettings) return fmt::format("it lists more than {} settings", kMostSettings);
  return std::nullopt;
}

bool fits_buckets(const wire::Histogram& histogram) {
  return std::size_t{histogram.first_bucket()} + histogram.counts_size() <=
         contract::buckets::kCount;
}

/// Prometheus takes the buckets of a native histogram as signed numbers.
bool is_countable(const wire::Histogram& histogram) {
  std::int64_t total = 0;
  return std::ranges::none_of(histogram.counts(), [&total](std::uint64_t count) {
    return __builtin_add_overflow(total, count, &total);
  });
}

bool sound(double amount) { return std::isfinite(amount) && amount >= 0; }

bool has_sound_times(const wire::PoolReport& report) {
  const wire::ThreadSeconds& split = report.counters().thread_seconds();
  if (!std::ranges::all_of(std::array{split.cpu(), split.runnable(), split.contended(),
                                      split.blocked(), split.on_mutex()},
                           sound))
    return false;
  const wire::Counters& counters = report.counters();
  return sound(counters.busy_seconds()) && sound(counters.wait().sum_seconds()) &&
         sound(counters.run().sum_seconds()) && sound(counters.other_tags().busy_seconds()) &&
         sound(report.gauges().oldest_running_task_seconds()) &&
         sound(report.gauges().oldest_queued_task_seconds()) &&
         std::ranges::all_of(counters.tags(), sound, &wire::TagCounters::busy_seconds);
}

void convert_name(std::string* name) {
  // Each report has dozens of names, and nearly all are our own.
  const auto is_plain = [](char letter) {
    return letter == '_' || (letter >= 'a' && letter <= 'z');
  };
  if (!std::ranges::all_of(*name, is_plain)) *name = name_text(*name);
}

void convert_tag(std::string* tag) {
  *tag = *tag == kOtherTags ? "\\x28" + tag->substr(1) : name_text(*tag);
}

void convert_settings(google::protobuf::RepeatedPtrField<wire::Setting>* settings) {
  for (wire::Setting& setting : *settings) {
    convert_name(setting.mutable_name());
    convert_name(setting.mutable_layer());
  }
}

void convert_configuration(wire::Configuration* configuration) {
  convert_settings(configuration->mutable_settings());
  convert_settings(configuration->mutable_bounds());
  for (wire::Layer& layer : *configuration->mutable_layers()) {
    convert_name(layer.mutable_name());
    convert_settings(layer.mutable_settings());
    convert_name(layer.mutable_preset());
    layer.set_refusal(printable(layer.refusal()));
  }
}

}  // namespace

std::optional<std::string> find_fault(const wire::Hello& hello) {
  if (auto fault = name_fault("the application's name", hello.application())) return fault;
  return name_fault("the process id", hello.process_id());
}

std::optional<std::string> find_fault(const wire::PoolReport& report) {
  const wire::Counters& counters = report.counters();
  for (auto& fault :
       {name_fault("its name", report.name()), size_fault(report.configuration()),
        list_fault("a rejection reason", counters.rejected(), &wire::NamedCount::name,
                   kMostNamedCounts),
        list_fault("a source of changes", counters.config_changes(), &wire::NamedCount::name,
                   kMostNamedCounts),
        list_fault("an outcome of calls", report.breaker().calls(), &wire::NamedCount::name,
                   kMostNamedCounts),
        list_fault("a tag", counters.tags(), &wire::TagCounters::tag, contract::kMaxNamedTags),
        list_fault("a thread-local", counters.leaks(), &wire::ThreadLocalLeaks::name,
                   contract::kMaxWatchedThreadLocals)}) {
    if (fault) return fault;
  }
  if (std::cmp_greater(counters.thread_seconds().faults_size(), kMostNamedCounts)) {
    return fmt::format("it lists more than {} faults of sampling", kMostNamedCounts);
  }
  if (report.subject() == wire::BREAKER) {
    if (auto fault = name_fault("its pool's name", report.breaker().pool())) return fault;
  }
  if (!fits_buckets(counters.wait()) || !fits_buckets(counters.run())) {
    return "a histogram has counts past the last bucket";
  }
  if (!is_countable(counters.wait()) || !is_countable(counters.run())) {
    return "a histogram's counts overflow";
  }
  if (!has_sound_times(report)) return "a time is negative or not a number";
  return std::nullopt;
}

bool is_sound(const wire::ProcessCpu& cpu) {
  return cpu.usable() > 0 && cpu.quota() >= 0 &&
         std::ranges::all_of(std::array{cpu.usable(), cpu.used_seconds(), cpu.throttled_seconds()},
                             sound);
}

void convert_texts(wire::PoolReport& report) {
  convert_name(report.mutable_kind());
  convert_configuration(report.mutable_configuration());
  if (report.has_breaker()) {
    wire::BreakerReport& breaker = *report.mutable_breaker();
    convert_name(breaker.mutable_pool());
    convert_name(breaker.mutable_state());
    for (wire::NamedCount& count : *breaker.mutable_calls()) convert_name(count.mutable_name());
  }
  wire::Counters& counters = *report.mutable_counters();
  for (wire::NamedCount& count : *counters.mutable_rejected()) convert_name(count.mutable_name());
  for (wire::NamedCount& count : *counters.mutable_config_changes()) {
    convert_name(count.mutable_name());
  }
  for (wire::TagCounters& tag : *counters.mutable_tags()) convert_tag(tag.mutable_tag());
  for (wire::ThreadLocalLeaks& leak : *counters.mutable_leaks()) {
    convert_name(leak.mutable_name());
    convert_tag(leak.mutable_last_tag());
  }
}

void convert_texts(wire::Reply& reply) {
  reply.set_error(printable(reply.error()));
  convert_configuration(reply.mutable_before());
  convert_configuration(reply.mutable_after());
}

}  // namespace poolwatch::agent
