#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/clock.h"
#include "agent/ingest/links.h"
#include "agent/ingest/reading.h"
#include "agent/subject.h"

namespace poolwatch::agent {

struct ProcessKey {
  std::string application;
  std::uint32_t index = 0;

  auto operator<=>(const ProcessKey&) const = default;
};

/// One name of a pool, or of a breaker, in all the processes of one application.
struct PoolKey {
  std::string application;
  std::string pool;
  Subject subject = Subject::pool;

  auto operator<=>(const PoolKey&) const = default;
};

/// One pool, or one breaker, at one moment. It is shared and never changed, so readers need no
/// lock.
struct PoolSnapshot {
  ProcessKey process;
  std::string name;
  Subject subject = Subject::pool;
  std::uint32_t pid = 0;
  LinkId link = 0;
  /// When the pool or its process ended. Only its counters mean anything after that.
  std::optional<Instant> gone_at;
  /// What it counts towards the series limit, and whether that left some tags or thread-locals out.
  std::size_t series = 0;
  bool trimmed = false;
  std::shared_ptr<const Reading> latest;
  /// Where the recent window starts: 30 to 60 seconds back, or the first reading.
  std::shared_ptr<const Reading> window_start;
  std::shared_ptr<const Reading> next_window_start;

  PoolKey key() const { return {process.application, name, subject}; }
  bool live() const { return !gone_at; }
  const wire::PoolReport& report() const { return latest->report; }
};

using PoolPointer = std::shared_ptr<const PoolSnapshot>;

struct ProcessSnapshot {
  ProcessKey key;
  std::string process_id;
  /// When its connection ended.
  std::optional<Instant> gone_at;
  /// Absent until the process has reported to this agent.
  std::optional<std::uint64_t> pools_over_limit;
  std::optional<wire::ProcessCpu> cpu = {};
  /// Its present connection, or its last.
  LinkId link = 0;
  /// As the application sees it. Absent until the process has reported on `link`.
  std::optional<std::uint32_t> degradation_level = {};
  Instant reported_at = {};
};

/// All that the agent knows of its clients. Every exposition format renders from this.
struct Snapshot {
  Instant taken_at;
  /// By application and index.
  std::vector<ProcessSnapshot> processes;
  /// By application, index and name.
  std::vector<PoolPointer> pools;
  std::vector<PoolPointer> breakers = {};

  const std::vector<PoolPointer>& of(Subject subject) const {
    return subject == Subject::pool ? pools : breakers;
  }
};

}  // namespace poolwatch::agent
