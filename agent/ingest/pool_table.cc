#include "agent/ingest/pool_table.h"

#include <algorithm>

#include "agent/ingest/report_check.h"
#include "agent/ingest/series_limit.h"
#include "agent/safe_text.h"
#include "proto/limits.h"

namespace poolwatch::agent {
namespace {

constexpr std::size_t kMostGoneProcesses = 4096;
constexpr std::chrono::seconds kWindowStep{30};

/// A client's time, unless it is missing or lies ahead.
Instant no_later_than(Instant now, std::uint64_t reported) {
  return reported == 0 || reported > to_wire(now) ? now : from_wire(reported);
}

void carry_window(const PoolSnapshot* previous, PoolSnapshot& pool) {
  if (previous == nullptr) {
    pool.window_start = pool.next_window_start = pool.latest;
  } else if (pool.latest->taken_at - previous->next_window_start->taken_at >= kWindowStep) {
    pool.window_start = previous->next_window_start;
    pool.next_window_start = pool.latest;
  } else {
    pool.window_start = previous->window_start;
    pool.next_window_start = previous->next_window_start;
  }
}

/// A pool that has ended is kept for minutes. If it comes back after a step, its last reading is
/// old enough to start a window.
void drop_old_window(PoolPointer& pool, Instant now) {
  if (pool->live() || now - *pool->gone_at < kWindowStep || pool->window_start == pool->latest)
    return;
  auto bare = std::make_shared<PoolSnapshot>(*pool);
  carry_window(nullptr, *bare);
  pool = std::move(bare);
}

}  // namespace

void PoolTable::reserve(const ProcessSnapshot& process) {
  const std::scoped_lock lock(mutex_);
  ProcessSnapshot& facts = processes_[process.key].facts;
  facts = process;
  if (!facts.gone_at) facts.gone_at = clock_.now();
}

PoolTable::Joined PoolTable::join(LinkId link, const wire::Hello& hello) {
  const std::scoped_lock lock(mutex_);
  Process& process = find_or_add(hello);
  Joined joined{process.facts.key, process.link};
  if (process.link) disconnect(process);
  process.link = link;
  process.pid = hello.pid();
  process.facts.gone_at.reset();
  process.facts.link = link;
  process.facts.degradation_level.reset();
  connected_[link] = &process;
  ++membership_version_;
  if (processes_.size() - connected_.size() > kMostGoneProcesses) forget_longest_gone_process();
  return joined;
}

PoolTable::Process& PoolTable::find_or_add(const wire::Hello& hello) {
  ProcessKey key{name_text(hello.application()), 0};
  const std::string process_id = name_text(hello.process_id());
  for (auto known = processes_.lower_bound(key);
       known != processes_.end() && known->first.application == key.application; ++known) {
    if (known->second.facts.process_id == process_id) return known->second;
    if (known->first.index == key.index) ++key.index;
  }
  if (hello.has_process_index() && !processes_.contains({key.application, hello.process_index()})) {
    key.index = hello.process_index();
  }
  Process& process = processes_[key];
  process.facts.key = key;
  process.facts.process_id = process_id;
  return process;
}

void PoolTable::leave(LinkId link) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = connected_.find(link); found != connected_.end()) {
    disconnect(*found->second);
  }
}

void PoolTable::disconnect(Process& process) {
  if (process.link) connected_.erase(*process.link);
  process.link.reset();
  process.facts.gone_at = clock_.now();
  for (auto& [name, pool] : process.pools) {
    if (!pool->live()) continue;
    auto gone = std::make_shared<PoolSnapshot>(*pool);
    gone->gone_at = process.facts.gone_at;
    pool = std::move(gone);
    --live_pool_count_;
  }
  ++membership_version_;
}

std::variant<PoolTable::Update, PoolTable::Full> PoolTable::update(LinkId link,
                                                                   wire::PoolReport& report) {
  const Instant now = clock_.now();
  convert_texts(report);
  auto pool = std::make_shared<PoolSnapshot>();
  pool->name = name_text(report.name());
  pool->subject = subject_of(report);
  pool->link = link;
  if (report.has_ended_at()) pool->gone_at = no_later_than(now, report.ended_at());
  const Instant taken_at = no_later_than(now, report.taken_at());
  wire::Counters& counters = *report.mutable_counters();

  const std::scoped_lock lock(mutex_);
  Process& process = *connected_.at(link);
  const auto known = process.pools.find({pool->subject, pool->name});
  const PoolPointer previous = known == process.pools.end() ? nullptr : known->second;
  if (!previous && pool_count_ >= max_pools_ && !forget_longest_gone_pool(nullptr)) {
    return Full::of_pools;
  }
  const SeriesCount count(process.facts.key.application.size() + pool->name.size(), report);
  const std::size_t held = previous ? previous->series : 0;
  // What the other pools leave of `limit`, once ended ones have given way to `wanted`.
  const auto make_room = [&](std::size_t wanted, std::size_t limit) {
    while (wanted > held && series_count_ - held + wanted > limit &&
           forget_longest_gone_pool(previous)) {
    }
    return std::max(held, limit - std::min(limit, series_count_ - held));
  };
  const std::size_t needed = count.without_details(counters);
  if (!previous && make_room(needed, max_series_) < needed) return Full::of_series;
  const std::size_t wanted = count.of(counters);
  if (wanted > needed) {
    pool->trimmed = count.trim(
        counters, previous ? previous->report().counters() : wire::Counters::default_instance(),
        make_room(wanted, max_series_ / 4 * 3));
  }
  pool->series = count.of(counters);
  series_count_ = series_count_ - held + pool->series;
  if (!previous) ++pool_count_;

  PoolPointer& slot = process.pools[{pool->subject, pool->name}];
  pool->latest = std::make_shared<Reading>(taken_at, report);
  pool->process = process.facts.key;
  pool->pid = process.pid;
  carry_window(slot.get(), *pool);
  if (slot && slot->live()) --live_pool_count_;
  if (pool->live()) ++live_pool_count_;
  return Update{std::exchange(slot, pool), pool};
}

ProcessSnapshot PoolTable::update(LinkId link, const wire::ProcessReport& report) {
  const std::scoped_lock lock(mutex_);
  ProcessSnapshot& facts = connected_.at(link)->facts;
  facts.pools_over_limit = report.pools_over_limit();
  facts.degradation_level = report.degradation_level();
  facts.reported_at = clock_.now();
  if (is_sound(report.cpu())) facts.cpu = report.cpu();
  return facts;
}

void PoolTable::uncount(const PoolSnapshot& pool) {
  --pool_count_;
  series_count_ -= pool.series;
}

bool PoolTable::forget_longest_gone_pool(const PoolPointer& spared) {
  if (live_pool_count_ == pool_count_) return false;
  Process* owner = nullptr;
  PoolPointer oldest;
  for (auto& [key, process] : processes_) {
    for (const auto& [name, pool] : process.pools) {
      if (pool->live() || pool == spared || (oldest && oldest->gone_at <= pool->gone_at)) continue;
      owner = &process;
      oldest = pool;
    }
  }
  if (owner == nullptr) return false;
  uncount(*oldest);
  owner->pools.erase({oldest->subject, oldest->name});
  return true;
}

void PoolTable::forget_longest_gone_process() {
  forget(std::ranges::min_element(processes_, {}, [](const auto& process) {
    return process.second.facts.gone_at.value_or(Instant::max());
  }));
}

PoolTable::Processes::iterator PoolTable::forget(Processes::iterator process) {
  for (const auto& [name, pool] : process->second.pools) uncount(*pool);
  freed_.push_back(process->first);
  ++membership_version_;
  return processes_.erase(process);
}

std::vector<ProcessKey> PoolTable::expire() {
  const Instant now = clock_.now();
  const auto expired = [now](const std::optional<Instant>& gone_at) {
    return gone_at && *gone_at <= now - contract::kRetention;
  };
  const std::scoped_lock lock(mutex_);
  for (auto process = processes_.begin(); process != processes_.end();) {
    std::erase_if(process->second.pools, [&](const auto& pool) {
      if (expired(pool.second->gone_at)) uncount(*pool.second);
      return expired(pool.second->gone_at);
    });
    for (auto& [name, pool] : process->second.pools) drop_old_window(pool, now);
    process = expired(process->second.facts.gone_at) ? forget(process) : std::next(process);
  }
  return std::exchange(freed_, {});
}

Snapshot PoolTable::snapshot() const {
  Snapshot snapshot;
  const std::scoped_lock lock(mutex_);
  snapshot.taken_at = clock_.now();
  snapshot.pools.reserve(pool_count_);
  for (const auto& [key, process] : processes_) {
    snapshot.processes.push_back(process.facts);
    for (const auto& [name, pool] : process.pools) {
      (pool->subject == Subject::pool ? snapshot.pools : snapshot.breakers).push_back(pool);
    }
  }
  return snapshot;
}

std::vector<PoolPointer> PoolTable::live_pools_named(const std::string& name,
                                                     Subject subject) const {
  const std::pair wanted(subject, name);
  std::vector<PoolPointer> pools;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, process] : processes_) {
    const auto pool = process.pools.find(wanted);
    if (pool != process.pools.end() && pool->second->live()) pools.push_back(pool->second);
  }
  return pools;
}

std::vector<PoolPointer> PoolTable::all_live() const {
  std::vector<PoolPointer> pools;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, process] : processes_) {
    for (const auto& [name, pool] : process.pools) {
      if (pool->live()) pools.push_back(pool);
    }
  }
  return pools;
}

std::uint64_t PoolTable::membership_version() const {
  const std::scoped_lock lock(mutex_);
  return membership_version_;
}

}  // namespace poolwatch::agent
