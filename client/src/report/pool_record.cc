#include "client/src/report/pool_record.h"

#include <algorithm>
#include <stdexcept>

#include "client/src/system/warn.h"
#include "client/src/task/error_sink.h"
#include "client/src/task/watch_list.h"

namespace poolwatch::internal {
namespace {

constexpr const char* kExpirySource = "expiry";
constexpr std::size_t kMostSources = 16;

class CallingHost {
 public:
  explicit CallingHost(std::atomic<std::thread::id>& thread) : thread_(thread) {
    thread_.store(std::this_thread::get_id());
  }
  CallingHost(const CallingHost&) = delete;
  CallingHost& operator=(const CallingHost&) = delete;
  ~CallingHost() { thread_.store({}); }

 private:
  std::atomic<std::thread::id>& thread_;
};

}  // namespace

PoolRecord::Locked PoolRecord::lock() const {
  if (calling_host_.load() == std::this_thread::get_id()) {
    throw std::logic_error(name_ + ": a callback must not read or change its probe's settings");
  }
  return Locked(mutex_);
}

void PoolRecord::attach(std::shared_ptr<WatchedPool> pool, CodeLayer code) {
  const Locked locked = lock();
  code_ = std::move(code);
  // A Probe's resize callback may not be ready while the Probe is being constructed.
  if (code_.is_probe() && !configuration_.layers.empty()) {
    inherited_ = std::exchange(configuration_.layers, {});
  }
  configuration_ = merge(code_, configuration_.layers, std::chrono::steady_clock::now());
  pool->apply(configuration_.values);
  live_ = std::move(pool);
  ++generation_;
  ended_at_.reset();
}

void PoolRecord::detach() {
  std::vector<std::shared_ptr<WatchedPool>> finished;
  const Locked locked = lock();
  ended_at_ = std::chrono::steady_clock::now();
  peaks_.record(*ended_at_, live_->take_peak());
  ending_.push_back(std::move(live_));
  finished = fold_ended();
}

std::vector<std::shared_ptr<WatchedPool>> PoolRecord::fold_ended() {
  std::vector<std::shared_ptr<WatchedPool>> finished;
  for (auto& pool : ending_) {
    if (pool.use_count() > 1) continue;
    carried_ += pool->read().totals;
    BreakerReading breaker = pool->read_breaker();
    carry_on(breaker, carried_breaker_);
    carried_breaker_ = std::move(breaker);
    finished.push_back(std::move(pool));
  }
  std::erase(ending_, nullptr);
  return finished;
}

void PoolRecord::put_into_effect(Configuration configuration, const std::string& source) {
  if (configuration.values != configuration_.values) {
    const CallingHost calling(calling_host_);
    live_->apply(configuration.values);
    if (!source.empty() &&
        (config_changes_.size() < kMostSources || config_changes_.contains(source))) {
      ++config_changes_[source];
    }
  }
  configuration_ = std::move(configuration);
}

CodeLayer PoolRecord::reconfigure(const SettingValues& changes) {
  const Locked locked = lock();
  CodeLayer code = code_;
  for (const contract::SettingSpec& spec : contract::kSettings) {
    if (!changes[spec.id]) continue;
    if (code.is_probe() && !probe_may_have(spec.id)) {
      throw std::invalid_argument(name_ + ": a probe has no " + std::string(spec.name));
    }
    code.written[spec.id] = changes[spec.id];
  }
  if (const auto fault = find_fault(code)) throw std::invalid_argument(name_ + ": " + *fault);
  put_into_effect(merge(code, configuration_.layers, std::chrono::steady_clock::now()),
                  kCodeSource);
  code_ = code;
  return code;
}

SettingValues PoolRecord::settings() const {
  const Locked locked = lock();
  return configuration_.values;
}

Answer PoolRecord::obey(const LayersCommand& command, TimePoint now) {
  const auto refuse = [this](Status status, const std::string& cause) {
    return Answer{Refusal{status, name_ + ": " + cause}};
  };
  const Locked locked = lock();
  if (!live_) {
    // It may be the withdrawal of a change, which a pool that comes later must not inherit.
    if (!command.dry_run && std::none_of(command.layers.begin(), command.layers.end(),
                                         [](const Layer& layer) { return layer.required; })) {
      configuration_.layers = command.layers;
      inherited_.clear();
    }
    return refuse(Status::no_such_pool, "the " + noun_for(subject_) + " has ended");
  }
  Answer answer{std::nullopt, configuration_, merge(code_, command.layers, now),
                command.status_only};
  for (const Layer& layer : answer.after.layers) {
    if (layer.required && layer.refusal) return refuse(layer.refusal->status, layer.refusal->cause);
  }
  if (command.dry_run) return answer;
  try {
    put_into_effect(answer.after, command.source);
  } catch (...) {
    return refuse(Status::failed, "the pool could not apply the change: " +
                                      describe_exception(std::current_exception()));
  }
  inherited_.clear();
  if (answer.after != answer.before) mark_news();
  return answer;
}

TimePoint PoolRecord::expire_layers(TimePoint now) {
  const Locked locked = lock();
  if (!live_) return TimePoint::max();
  const auto next_expiry = [this] {
    TimePoint next = TimePoint::max();
    for (const Layer& layer : configuration_.layers)
      next = std::min(next, layer.expires_at.value_or(next));
    return next;
  };
  try {
    if (!inherited_.empty()) {
      put_into_effect(merge(code_, inherited_, now), "");
      inherited_.clear();
      mark_news();
    } else if (next_expiry() <= now) {
      put_into_effect(merge(code_, configuration_.layers, now), kExpirySource);
      mark_news();
    }
  } catch (...) {
    warn(name_,
         "the pool could not apply a change: " + describe_exception(std::current_exception()));
    return now + contract::kReportInterval;
  }
  return next_expiry();
}

void PoolRecord::note_peak(TimePoint now, Load peak) {
  peaks_.record(now, peak);
  has_worked_ = has_worked_ || peak.active > 0;
}

void PoolRecord::add_looks(const ByState& looks, SamplingFaults faults) {
  const Locked locked = lock();
  time_split_.add_looks(looks);
  sampling_faults_ = faults;
}

bool PoolRecord::tick(TimePoint now) {
  std::vector<std::shared_ptr<WatchedPool>> finished;
  ledger_->age(now);
  const Locked locked = lock();
  if (live_) note_peak(now, live_->take_peak());
  if (!ending_.empty()) mark_news();
  finished = fold_ended();
  return std::exchange(has_worked_, false) && live_;
}

PoolRecord::Backlog PoolRecord::watch_backlog(TimePoint now) {
  const Locked locked = lock();
  if (!live_ || !BacklogWatch::is_wanted(configuration_)) return Backlog::unwatched;
  const Load peak = live_->take_peak();
  note_peak(now, peak);
  if (!backlog_watch_.calls_for_report(configuration_.values, peak)) return Backlog::no_news;
  mark_news();
  return Backlog::news;
}

std::vector<RunningTask> PoolRecord::running() {
  const Locked locked = lock();
  return live_ ? live_->running() : std::vector<RunningTask>();
}

PoolReport PoolRecord::report(TimePoint now) {
  const auto watches = WatchList::current();
  const Locked locked = lock();
  PoolReport report;
  report.subject = subject_;
  report.name = name_;
  report.is_probe = code_.is_probe();
  report.generation = generation_;
  report.ended_at = ended_at_;
  report.taken_at = now;
  report.configuration = configuration_;
  report.config_changes = config_changes_;
  if (subject_ == contract::Subject::breaker) {
    if (live_) report.breaker = live_->read_breaker();
    for (const auto& pool : ending_) carry_on(report.breaker, pool->read_breaker());
    carry_on(report.breaker, carried_breaker_);
    return report;
  }
  if (live_) {
    const CallingHost calling(calling_host_);
    const TimePoint began = std::chrono::steady_clock::now();
    report.reading = live_->read();
    // Reading many threads on a crowded machine takes a while, and busy time grows meanwhile.
    report.taken_at = began + (std::chrono::steady_clock::now() - began) / 2;
    note_peak(now, higher_of(live_->take_peak(), report.reading.load));
    report.peak = peaks_.peak(now);
  }
  report.reading.totals += carried_;
  for (const auto& pool : ending_) report.reading.totals += pool->read().totals;
  report.reading.totals.keep_above(last_reported_);
  last_reported_ = report.reading.totals;
  report.thread_seconds = time_split_.divide(last_reported_.busy_seconds);
  report.sampling_faults = sampling_faults_;

  // A leak counter exists before its first leak, and bytes only where something measures them.
  std::map<std::string, std::uint64_t> retained;
  for (const auto& watch : watches) {
    ledger_->add_leaks(watch->name, "", 0);
    if (watch->sized && live_) retained[watch->name] = report.reading.retained_bytes[watch->name];
  }
  report.reading.retained_bytes = std::move(retained);
  report.ledger = ledger_->snapshot();
  return report;
}

}  // namespace poolwatch::internal
