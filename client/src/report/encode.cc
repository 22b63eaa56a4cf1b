#include "client/src/report/encode.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <system_error>

namespace poolwatch::internal {
namespace {

using protozero::pbf_writer;

/// Adds a nested message. protozero drops an empty one, so `write` always adds a field.
template <typename Write>
void add_message(pbf_writer& parent, protozero::pbf_tag_type field, Write write) {
  pbf_writer message(parent, field);
  write(message);
}

template <typename Write>
std::string client_message(protozero::pbf_tag_type field, Write write) {
  std::string bytes;
  pbf_writer envelope(bytes);
  add_message(envelope, field, write);
  return bytes;
}

void add_text(pbf_writer& out, protozero::pbf_tag_type field, std::string_view text) {
  out.add_bytes(field, text.data(), text.size());
}

void add_time(pbf_writer& out, protozero::pbf_tag_type field, TimePoint time) {
  out.add_uint64(field, static_cast<std::uint64_t>(time.time_since_epoch().count()));
}

void add_named_count(pbf_writer& out, protozero::pbf_tag_type field, std::string_view name,
                     std::uint64_t count) {
  add_message(out, field, [&](pbf_writer& named) {
    add_text(named, 1, name);
    named.add_uint64(2, count);
  });
}

void add_settings(pbf_writer& out, protozero::pbf_tag_type field, const SettingValues& values,
                  const contract::PerSetting<std::string>* sources = nullptr) {
  for (const contract::SettingSpec& spec : contract::kSettings) {
    const auto value = values[spec.id];
    if (!value) continue;
    add_message(out, field, [&](pbf_writer& setting) {
      add_text(setting, 1, spec.name);
      setting.add_int64(2, *value);
      if (sources != nullptr) add_text(setting, 3, (*sources)[spec.id]);
    });
  }
}

void add_configuration(pbf_writer& parent, protozero::pbf_tag_type field,
                       const Configuration& configuration) {
  add_message(parent, field, [&](pbf_writer& out) {
    add_settings(out, 1, configuration.values, &configuration.sources);
    for (const Layer& layer : configuration.layers) {
      add_message(out, 2, [&](pbf_writer& message) {
        add_text(message, 1, layer.name);
        add_settings(message, 2, layer.values);
        if (layer.expires_at) add_time(message, 3, *layer.expires_at);
        if (layer.refusal) add_text(message, 5, layer.refusal->cause);
        if (!layer.preset.empty()) add_text(message, 6, layer.preset);
      });
    }
    add_settings(out, 3, configuration.bounds);
    if (configuration.code_max_threads) out.add_int64(4, *configuration.code_max_threads);
    if (configuration.code_queue_capacity) out.add_int64(5, *configuration.code_queue_capacity);
  });
}

void write_gauges(pbf_writer& out, const PoolReport& report) {
  const Reading& reading = report.reading;
  if (reading.threads) out.add_uint64(1, *reading.threads);
  out.add_uint64(2, reading.load.active);
  out.add_uint64(3, reading.load.queued);
  out.add_uint64(4, report.peak.active);
  out.add_uint64(5, report.peak.queued);
  out.add_double(6, reading.oldest_running_seconds);
  out.add_double(7, reading.oldest_queued_seconds);
  out.add_uint64(8, reading.stuck);
  if (reading.overloaded) out.add_bool(9, *reading.overloaded);
}

void add_histogram(pbf_writer& parent, protozero::pbf_tag_type field, const PhaseTotals& phase) {
  const auto used = [](std::uint64_t count) { return count != 0; };
  const auto* last = std::find_if(phase.buckets.rbegin(), phase.buckets.rend(), used).base();
  const auto* first = std::find_if(phase.buckets.begin(), last, used);
  add_message(parent, field, [&](pbf_writer& out) {
    out.add_uint32(1, static_cast<std::uint32_t>(first - phase.buckets.begin()));
    out.add_packed_uint64(2, first, last);
    out.add_double(3, phase.sum_seconds);
  });
}

void add_tag(pbf_writer& parent, protozero::pbf_tag_type field, std::string_view tag,
             const TagCounts& counts) {
  add_message(parent, field, [&](pbf_writer& out) {
    add_text(out, 1, tag);
    out.add_uint64(2, counts.ok);
    out.add_uint64(3, counts.failed);
    out.add_uint64(4, counts.rejected);
    out.add_double(5, counts.busy_seconds);
    out.add_uint64(6, counts.leaks);
  });
}

void write_thread_seconds(pbf_writer& out, const ByState& seconds, SamplingFaults faults) {
  const auto cause = [](const char* file, int error) {
    return "/proc/self/task/TID/" + std::string(file) + ": " +
           std::generic_category().message(error);
  };
  if (faults.times == 0) {
    out.add_double(1, seconds.cpu);
    out.add_double(2, seconds.runnable);
  }
  if (faults.calls == 0) {
    out.add_double(3, seconds.on_mutex + seconds.on_shared);
    out.add_double(5, seconds.on_mutex);
  }
  if (faults.calls == 0 || seconds.total() > 0) out.add_double(4, seconds.blocked);
  if (faults.calls != 0) add_text(out, 6, cause("syscall", faults.calls));
  if (faults.times != 0) add_text(out, 6, cause("schedstat", faults.times));
}

void add_config_changes(pbf_writer& out, const PoolReport& report) {
  for (const auto& [source, count] : report.config_changes) add_named_count(out, 11, source, count);
}

void write_breaker(pbf_writer& out, const PoolReport& report) {
  const BreakerStats& stats = report.breaker.stats;
  add_text(out, 1, report.breaker.pool);
  for (const auto& [outcome, count] : kCallOutcomes) add_named_count(out, 3, outcome, stats.*count);
  out.add_uint64(4, stats.fallbacks_ok);
  out.add_uint64(5, stats.fallbacks_failed);
  out.add_uint64(6, stats.opened);
  if (report.ended_at) return;
  add_text(out, 2, to_string(stats.state));
  out.add_uint64(7, stats.abandoned);
  out.add_uint64(8, stats.window_calls);
  out.add_uint64(9, stats.window_errors);
}

void write_counters(pbf_writer& out, const PoolReport& report) {
  const Totals& totals = report.reading.totals;
  out.add_uint64(1, totals.submitted);
  out.add_uint64(2, totals.ok);
  out.add_uint64(3, totals.failed);
  for (std::size_t i = 0; i < kRejectReasons; ++i) {
    add_named_count(out, 4, to_string(static_cast<RejectReason>(i)), totals.rejected[i]);
  }
  add_histogram(out, 5, totals.wait);
  add_histogram(out, 6, totals.run);
  out.add_uint64(7, totals.wait.slow);
  out.add_uint64(8, totals.run.slow);
  out.add_double(9, totals.busy_seconds);
  out.add_uint64(10, totals.thread_start_failures);
  add_message(out, 15, [&](pbf_writer& message) {
    write_thread_seconds(message, report.thread_seconds, report.sampling_faults);
  });
  add_config_changes(out, report);
  for (const auto& [tag, counts] : report.ledger.tags.named) add_tag(out, 12, tag, counts);
  if (const auto& others = report.ledger.tags.others) add_tag(out, 13, "", *others);
  for (const auto& leak : report.ledger.leaks) {
    add_message(out, 14, [&](pbf_writer& message) {
      add_text(message, 1, leak.first);
      message.add_uint64(2, leak.second.count);
      const auto bytes = report.reading.retained_bytes.find(leak.first);
      if (bytes != report.reading.retained_bytes.end()) message.add_uint64(3, bytes->second);
      add_text(message, 4, leak.second.last_tag.view());
    });
  }
}

}  // namespace

std::string encode_hello(const Hello& hello) {
  return client_message(1, [&](pbf_writer& out) {
    add_text(out, 1, hello.application);
    add_text(out, 2, hello.process_id);
    out.add_uint32(3, hello.pid);
    add_text(out, 4, POOLWATCH_VERSION);
    if (hello.process_index) out.add_uint32(5, *hello.process_index);
  });
}

std::string encode_process(std::uint64_t pools_over_limit, const CpuReading& cpu,
                           int degradation_level) {
  return client_message(2, [&](pbf_writer& process) {
    process.add_uint64(1, pools_over_limit);
    process.add_uint32(3, static_cast<std::uint32_t>(degradation_level));
    add_message(process, 2, [&](pbf_writer& out) {
      add_time(out, 1, cpu.taken_at);
      out.add_double(2, cpu.used_seconds);
      out.add_double(3, cpu.usable);
      if (cpu.quota) out.add_double(4, *cpu.quota);
      if (cpu.throttled_seconds) out.add_double(5, *cpu.throttled_seconds);
    });
  });
}

std::string encode_pool(const PoolReport& report) {
  return client_message(3, [&](pbf_writer& out) {
    add_text(out, 1, report.name);
    const bool is_breaker = report.subject == contract::Subject::breaker;
    add_text(out, 2, is_breaker ? "breaker" : report.is_probe ? "probe" : "executor");
    out.add_uint64(3, report.generation);
    if (report.ended_at) {
      add_time(out, 4, *report.ended_at);
    } else {
      add_configuration(out, 5, report.configuration);
    }
    add_time(out, 8, report.taken_at);
    if (is_breaker) {
      add_message(out, 7, [&](pbf_writer& counters) { add_config_changes(counters, report); });
      out.add_enum(9, static_cast<std::int32_t>(report.subject));
      add_message(out, 10, [&](pbf_writer& breaker) { write_breaker(breaker, report); });
      return;
    }
    if (!report.ended_at) {
      add_message(out, 6, [&](pbf_writer& gauges) { write_gauges(gauges, report); });
    }
    add_message(out, 7, [&](pbf_writer& counters) { write_counters(counters, report); });
  });
}

std::string encode_inspection_part(std::uint64_t command_id, std::string_view part,
                                   bool continued) {
  return client_message(4, [&](pbf_writer& out) {
    out.add_uint64(1, command_id);
    out.add_enum(2, static_cast<std::int32_t>(Status::ok));
    add_text(out, 10, part);
    out.add_bool(11, continued);
  });
}

std::string encode_reply(std::uint64_t command_id, const Answer& answer) {
  return client_message(4, [&](pbf_writer& out) {
    out.add_uint64(1, command_id);
    out.add_enum(2,
                 static_cast<std::int32_t>(answer.refusal ? answer.refusal->status : Status::ok));
    if (answer.refusal) {
      add_text(out, 3, answer.refusal->cause);
    } else if (!answer.status_only) {
      add_configuration(out, 4, answer.before);
      add_configuration(out, 5, answer.after);
    }
  });
}

}  // namespace poolwatch::internal
