// The routes that show schedules, and take forecasts.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/http/change_json.h"
#include "agent/http/url.h"
#include "agent/peaks/peaks.h"
#include "agent/policy/describe.h"
#include "agent/policy/value_forms.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

constexpr std::size_t kMostManualForecasts = 256;
constexpr std::chrono::days kFarthestForecast{365};

void write_span(const TimeSpan& span, Phase phase, Json::Value& item) {
  constexpr std::array kPhaseNames = {"waiting", "lead", "active"};
  item["phase"] = kPhaseNames[static_cast<std::size_t>(phase)];
  item["from"] = format_time(span.from);
  item["until"] = format_time(span.until);
}

Json::Value forecast_json(const PoolKey& key, const Forecast& forecast, Phase phase) {
  Json::Value item;
  write_key(key, item);
  write_span(forecast.span, phase, item);
  item["rate"] = forecast.rate;
  item["reason"] = forecast.reason;
  if (forecast.max_threads) item["max_threads"] = *forecast.max_threads;
  return item;
}

Json::Value forecast_status_json(const ForecastStatus& status) {
  Json::Value item = forecast_json(status.pool->key(), status.forecast, status.phase);
  item["process_index"] = status.pool->process.index;
  switch (status.state) {
    case ForecastStatus::State::no_task_time:
      item["state"] = "no_task_time";
      item["summary"] = fmt::format(
          "No task time is measured yet: the pool keeps its size until it has run {} tasks.",
          TaskCost::kLeastTasks);
      break;
    case ForecastStatus::State::not_resizable:
      item["state"] = "not_resizable";
      item["summary"] = "The pool's probe cannot change its max_threads.";
      break;
    case ForecastStatus::State::sized:
      item["state"] = status.plan.serves_peak ? "sized" : "limited";
      item["summary"] = status.plan.summary;
      item["threads"] = status.plan.threads;
      item["task_seconds"] = status.task_seconds;
  }
  return item;
}

/// `forecasts` has those given through the API, and `sizes` what the forecasts in force do.
Json::Value list_forecasts(const Selector& selector, const PeakParts& parts) {
  Json::Value body;
  body["forecasts"] = body["sizes"] = Json::arrayValue;
  const WallTime now = parts.clock.wall_now();
  for (const auto& [key, forecast, lead] : parts.schedules.manual().all()) {
    if (!selector.matches(key) || forecast.span.until <= now) continue;
    body["forecasts"].append(forecast_json(key, forecast, phase_of(forecast.span, lead, now)));
  }
  const auto agenda = parts.schedules.agenda();
  for (const ForecastStatus& status : agenda->forecasts) {
    if (selector.matches(*status.pool)) body["sizes"].append(forecast_status_json(status));
  }
  return body;
}

Json::Value list_schedules(const Selector& selector, const PeakParts& parts) {
  Json::Value body = list_forecasts(selector, parts);
  body["schedules"] = Json::arrayValue;
  const auto agenda = parts.schedules.agenda();
  for (const auto& [schedule, span, phase] : agenda->items) {
    Json::Value& item = body["schedules"].append(Json::objectValue);
    item["name"] = schedule.name;
    item["when"] = describe_times(schedule);
    item["applies"] = describe_effects(schedule);
    write_span(span, phase, item);
    // No gap within a week means none ever, and the span is only as far as it was followed.
    if (span.until - span.from > std::chrono::days(8)) {
      item.removeMember("from");
      item.removeMember("until");
    }
  }
  return body;
}

Result<TimeSpan> take_span(Json::Value& fields, std::optional<Duration> ttl, WallTime now) {
  if (ttl.has_value() == fields.isMember("until"))
    return invalid("give either ttl (--for) or until, for when the forecast ends");
  TimeSpan span{now, now};
  for (const auto& [name, time] :
       {std::pair("from", &span.from), std::pair("until", &span.until)}) {
    if (!fields.isMember(name)) continue;
    const std::optional<WallTime> given = parse_policy_time(scalar_text(take_member(fields, name)));
    if (!given)
      return invalid(fmt::format(
          "{} must be a date and time with its zone, such as 2030-11-11T11:00:00+08:00", name));
    *time = *given;
  }
  if (ttl) span.until = span.from + std::chrono::ceil<WallTime::duration>(*ttl);
  if (span.until <= span.from) return invalid("until must be after from, which by default is now");
  if (span.until <= now)
    return invalid("the forecast would have ended at " + format_time(span.until));
  if (span.until > now + kFarthestForecast) return invalid("the forecast must end within 365 days");
  return span;
}

Result<ManualForecast> parse_forecast(Json::Value fields, const ChangeRequest& terms,
                                      WallTime now) {
  const std::optional<double> rate = parse_task_rate(scalar_text(take_member(fields, "rate")));
  if (!rate)
    return invalid("rate must be a number of tasks a second above 0, such as 12000 or 0.5/s");
  const Result<TimeSpan> span = take_span(fields, terms.ttl, now);
  if (!span) return Failed(span.error());
  ManualForecast manual{{}, {*rate, {}, *span, terms.reason}, kDefaultLead};
  if (fields.isMember("lead")) {
    const auto lead = contract::parse_duration(scalar_text(take_member(fields, "lead")));
    if (!lead || *lead > kLongestLead)
      return invalid("lead must be a duration such as 5m, of at most 12h");
    manual.lead = *lead;
  }
  if (fields.isMember("max_threads")) {
    const std::int64_t most =
        parse_number(scalar_text(take_member(fields, "max_threads"))).value_or(0);
    if (most < 1 || most > contract::kMostThreads) {
      return invalid(
          fmt::format("max_threads must be a whole number from 1 to {}", contract::kMostThreads));
    }
    manual.forecast.max_threads = most;
  }
  if (const auto failure =
          find_unknown_field(fields, "rate, from, until, ttl, lead, max_threads and reason"))
    return *failure;
  return manual;
}

Json::Value describe_forecast(const Forecast& forecast) {
  return fmt::format("{}/s from {} until {}", forecast.rate, format_time(forecast.span.from),
                     format_time(forecast.span.until));
}

void log_forecast(const PeakParts& parts, const PoolKey& key, const Json::Value& before,
                  const Json::Value& after, const std::string& reason) {
  Change change{std::string(kManual), "forecast", key, {}, {}, {}, reason};
  change.difference["forecast"]["before"] = before;
  change.difference["forecast"]["after"] = after;
  parts.changes.record(change);
}

Json::Value finish_forecast_change(const Selector& selector,
                                   const std::optional<std::string>& storage_fault,
                                   const PeakParts& parts) {
  parts.schedules.update(parts.controller);
  parts.changes.save_if_changed();
  Json::Value body = list_forecasts(selector, parts);
  write_storage(storage_fault, body);
  return body;
}

Failed forecast_is_for_all() {
  return invalid("a forecast is for every process of the pool; leave out process_index");
}

Result<Json::Value> put_forecast(const ApiCall& call, const PeakParts& parts) {
  if (call.selector.process_index) return forecast_is_for_all();
  Result<Json::Value> fields = parse_body(call.request.body);
  if (!fields) return fields;
  const Result<ChangeRequest> terms = take_terms(*fields);
  if (!terms) return Failed(terms.error());
  if (terms->dry_run)
    return invalid("a forecast has no dry run; `poolwatch plan` works out a size");
  const WallTime now = parts.clock.wall_now();
  Result<ManualForecast> added = parse_forecast(*fields, *terms, now);
  if (!added) return Failed(added.error());
  const Result<std::vector<PoolPointer>> pools = parts.controller.targets(call.selector);
  if (!pools) return Failed(pools.error());
  added->key = pools->front()->key();

  const TimeSpan& span = added->forecast.span;
  Json::Value before = "none";
  bool full = false;
  const auto storage_fault = parts.schedules.manual().edit([&](std::vector<ManualForecast>& all) {
    std::erase_if(all, [&](const ManualForecast& one) {
      const TimeSpan& old = one.forecast.span;
      if (old.until <= now) return true;
      const bool covered =
          one.key == added->key && std::max(old.from, now) >= span.from && old.until <= span.until;
      if (covered) before = describe_forecast(one.forecast);
      return covered;
    });
    full = all.size() >= kMostManualForecasts;
    if (!full) all.push_back(*added);
    return !full;
  });
  if (full) {
    return refused(fmt::format("the agent has its limit of {} forecasts; reset some first",
                               kMostManualForecasts));
  }
  log_forecast(parts, added->key, before, describe_forecast(added->forecast), terms->reason);
  return finish_forecast_change(call.selector, storage_fault, parts);
}

Result<Json::Value> delete_forecasts(const ApiCall& call, const PeakParts& parts) {
  if (call.selector.process_index) return forecast_is_for_all();
  if (!call.request.body.empty()) return invalid("a reset takes no body");
  const WallTime now = parts.clock.wall_now();
  const auto is_meant = [&](const ManualForecast& one) {
    return call.selector.matches(one.key) && one.forecast.span.until > now;
  };
  std::vector<ManualForecast> meant = parts.schedules.manual().all();
  std::erase_if(meant, std::not_fn(is_meant));
  if (meant.empty()) {
    if (const auto pools = parts.controller.targets(call.selector); !pools)
      return Failed(pools.error());
  }
  if (std::ranges::any_of(
          meant, [&](const ManualForecast& one) { return one.key != meant.front().key; })) {
    return invalid(
        "several applications have a forecast for this pool; choose one with --application or "
        "?application=");
  }
  const auto storage_fault = parts.schedules.manual().edit(
      [&](std::vector<ManualForecast>& all) { return std::erase_if(all, is_meant) > 0; });
  for (const ManualForecast& one : meant)
    log_forecast(parts, one.key, describe_forecast(one.forecast), "none", "");
  Json::Value body = finish_forecast_change(call.selector, storage_fault, parts);
  body["removed"] = meant.size();
  return body;
}

}  // namespace

void add_schedule_routes(Api& api, const PeakParts& parts) {
  api.add({"GET", "/api/v1/schedules", [parts](const ApiCall& call) -> Result<Json::Value> {
             return list_schedules(call.selector, parts);
           }});
  api.add({"PUT", "/api/v1/pools/NAME/forecast",
           [parts](const ApiCall& call) { return put_forecast(call, parts); }});
  api.add({"DELETE", "/api/v1/pools/NAME/forecast",
           [parts](const ApiCall& call) { return delete_forecasts(call, parts); }});
}

}  // namespace poolwatch::agent
