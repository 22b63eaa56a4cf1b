#pragma once

#include <json/writer.h>

#include <chrono>
#include <list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/e2e/scripted_process.h"

namespace poolwatch::test {

using namespace std::chrono_literals;

/// An agent, and processes of the application "shop" whose pool "settle" has two threads in its
/// code. It has the checks that must hold after any fault.
class Scene {
 public:
  static constexpr std::int64_t kCodeThreads = 2;

  explicit Scene(AgentLaunch launch = {}) : agent(std::move(launch)) {}

  /// Returns when the agent has its pool.
  ScriptedProcess& add_process(const Environment& environment = {});
  /// Waits until the agent has the pool of each process, and no other pool of that name.
  void await_processes();

  /// `more` is further members of the body, each after a comma.
  HttpResponse resize(std::int64_t threads, const std::string& more = {}) const;
  /// The agent's items for "settle", one a process.
  Json::Value pools() const;
  /// Of the entries in the change log that have one, oldest first.
  std::vector<std::string> logged_reasons() const;

  /// Also fails the test if a counter is lower than it was in an earlier scrape.
  Scrape scrape();
  [[nodiscard]] bool shows(const std::string& metric, double value);

  /// Waits until every process, the API and the scrape have this size.
  void expect_threads(std::int64_t threads);
  /// Each process must do more work and exit well, and a scrape must have exactly its counts.
  void expect_good_end();

  RunningAgent agent;
  std::list<ScriptedProcess> processes;

 private:
  std::map<std::pair<std::string, Labels>, double> counters_;
};

/// Whether sizes in memory mean anything, which a sanitizer's own use of it would hide.
inline constexpr bool kMemoryIsMeasurable = sizeof POOLWATCH_SANITIZE == 1;

/// The most that has been resident.
std::int64_t peak_memory_kib(const ChildProcess& process);
/// Of one CPU, over the next half second.
double cpu_share(const ChildProcess& process);

/// The true time, with a format of strftime.
std::string utc_text(std::chrono::hours from_now, const char* format);

}  // namespace poolwatch::test
