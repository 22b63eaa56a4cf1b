#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "client/src/inspect/stuck_stacks.h"
#include "client/src/inspect/survey.h"
#include "client/src/report/registry.h"
#include "client/src/system/condition.h"
#include "client/src/system/service_thread.h"

namespace poolwatch::internal::inspect {

/// Where the answers for one connection wait. When it goes, the work for it stops.
struct Outbox {
  std::mutex mutex;
  std::string frames;
};

/// The process's one thread that reads and names stacks. It starts at the first request or stuck
/// task. The reporter only hands it work, and never waits for it.
class Inspector {
 public:
  /// Returns why not, or else answers later through the outbox and wakes the reporter.
  std::optional<Refusal> take(std::uint64_t command_id, const Request& request,
                              const std::shared_ptr<PoolRecord>& pool,
                              const std::shared_ptr<Outbox>& outbox);
  /// Has the stacks kept of tasks that have become stuck since the last call.
  void notice_stuck_tasks(const std::vector<Registry::Listed>& pools);
  /// At exit or dlclose.
  void stop();

 private:
  struct Job {
    std::uint64_t command_id;
    Request request;
    std::string pool_name;
    std::weak_ptr<PoolRecord> pool;
    std::weak_ptr<Outbox> outbox;
    TimePoint due = {};
    std::unique_ptr<Survey> survey = {};
    Findings findings = {};
  };
  using StuckTasks = std::map<std::string, std::vector<RunningTask>>;

  bool start_thread();
  void run();
  /// Returns whether the job is over.
  bool advance(Job& job);
  void answer(const Job& job, const std::string& frames);

  /// The reporter's alone: the thread and start of each task that was stuck at the last look.
  std::set<std::pair<pid_t, Ticks>> known_stuck_;
  /// The inspector's alone.
  StuckStacks stuck_stacks_;

  std::atomic<bool> stopping_{false};
  std::atomic<int> open_jobs_{0};

  std::mutex mutex_;
  Condition work_came_;
  ServiceThread thread_;
  std::list<Job> new_jobs_;
  StuckTasks newly_stuck_;
};

}  // namespace poolwatch::internal::inspect
