#include "client/src/inspect/inspector.h"

#include <algorithm>

#include "client/src/inspect/encode_findings.h"
#include "client/src/report/encode.h"
#include "client/src/report/reporter.h"
#include "client/src/system/fork.h"
#include "client/src/system/warn.h"
#include "proto/framing.h"

namespace poolwatch::internal::inspect {
namespace {

constexpr int kMostOpenJobs = 8;
/// While the thread is held up, by a slow disk say.
constexpr std::size_t kMostAwaitedStuckTasks = 10'000;

std::string reply_frames(std::uint64_t command_id, std::string_view inspection) {
  constexpr std::size_t kPartBytes = contract::kMaxFrameBytes / 2;
  if (inspection.size() > contract::kMaxInspectionBytes) {
    throw std::length_error("the answer is too large; ask for fewer threads or seconds");
  }
  std::string frames;
  for (std::size_t at = 0; at < inspection.size(); at += kPartBytes) {
    contract::append_frame(frames,
                           encode_inspection_part(command_id, inspection.substr(at, kPartBytes),
                                                  at + kPartBytes < inspection.size()));
  }
  return frames;
}

}  // namespace

bool Inspector::start_thread() {
  return !stopping_.load() &&
         thread_.start("poolwatch-stack", [] { PerProcess<Inspector>::get().run(); });
}

std::optional<Refusal> Inspector::take(std::uint64_t command_id, const Request& request,
                                       const std::shared_ptr<PoolRecord>& pool,
                                       const std::shared_ptr<Outbox>& outbox) {
  const auto refuse = [&](Status status, const char* cause) {
    return Refusal{status, pool->name() + ": " + cause};
  };
  if (request.profile_for > contract::kLongestProfile) {
    return refuse(Status::invalid, "the profile is too long");
  }
  const std::lock_guard lock(mutex_);
  if (open_jobs_.load() >= kMostOpenJobs) {
    return refuse(Status::failed, "the process is busy with other stacks and profiles; try again");
  }
  if (!start_thread()) return refuse(Status::failed, "the process cannot start a thread");
  new_jobs_.push_back({command_id, request, pool->name(), pool, outbox});
  ++open_jobs_;
  work_came_.notify_one();
  return std::nullopt;
}

void Inspector::notice_stuck_tasks(const std::vector<Registry::Listed>& pools) {
  std::set<std::pair<pid_t, Ticks>> stuck;
  for (const auto& [pool, live] : pools) {
    const auto limit = live ? pool->settings()[SettingId::stuck_after] : std::nullopt;
    if (!limit) continue;
    const Ticks now = Clock::now();
    for (RunningTask& task : pool->running()) {
      if (Clock::duration(now - task.since).count() <= *limit) continue;
      const auto key = *stuck.emplace(task.thread_id, task.since).first;
      if (known_stuck_.contains(key)) continue;
      const std::lock_guard lock(mutex_);
      std::vector<RunningTask>& awaited = newly_stuck_[pool->name()];
      if (awaited.size() < kMostAwaitedStuckTasks) awaited.push_back(std::move(task));
    }
  }
  known_stuck_ = std::move(stuck);
  const std::lock_guard lock(mutex_);
  if (!newly_stuck_.empty() && start_thread()) work_came_.notify_one();
}

void Inspector::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_.store(true);
  }
  work_came_.notify_one();
  thread_.join_briefly();
}

void Inspector::run() {
  std::list<Job> jobs;
  while (!stopping_.load()) {
    TimePoint due = time_after(std::chrono::hours(1));
    for (const Job& job : jobs) due = std::min(due, job.due);
    std::unique_lock lock(mutex_);
    work_came_.wait_until(lock, due, [this] {
      return stopping_.load() || !new_jobs_.empty() || !newly_stuck_.empty();
    });
    jobs.splice(jobs.end(), new_jobs_);
    const StuckTasks stuck = std::exchange(newly_stuck_, {});
    lock.unlock();
    try {
      for (const auto& [pool, tasks] : stuck) stuck_stacks_.capture(pool, tasks);
      for (auto job = jobs.begin(); job != jobs.end() && !stopping_.load();) {
        if (job->due > std::chrono::steady_clock::now() || !advance(*job)) {
          ++job;
        } else {
          job = jobs.erase(job);
          --open_jobs_;
        }
      }
    } catch (const std::exception& error) {
      warn("stacks", error.what());
      open_jobs_ -= static_cast<int>(jobs.size());
      jobs.clear();
    }
  }
}

bool Inspector::advance(Job& job) {
  const MayGoOn is_wanted = [&] { return !stopping_.load() && !job.outbox.expired(); };
  if (!is_wanted()) return true;
  try {
    if (!job.survey) {
      job.survey = Survey::of(job.request, [weak = job.pool] {
        const auto pool = weak.lock();
        return pool ? pool->running() : std::vector<RunningTask>();
      });
    }
    if (const auto due = job.survey->step(job.findings)) {
      job.due = *due;
      return false;
    }
    // Takes the signal handler away before the slow part.
    job.survey.reset();
    if (job.request.profile_for.count() == 0) job.findings.stuck = stuck_stacks_.of(job.pool_name);
    answer(job, reply_frames(job.command_id,
                             encode_findings(job.findings, symbolize(job.findings, is_wanted))));
  } catch (const std::exception& error) {
    std::string frame;
    const Refusal refusal{Status::failed, job.pool_name + ": " + error.what()};
    contract::append_frame(frame, encode_reply(job.command_id, {refusal}));
    answer(job, frame);
  }
  return true;
}

void Inspector::answer(const Job& job, const std::string& frames) {
  if (const auto outbox = job.outbox.lock()) {
    const std::lock_guard lock(outbox->mutex);
    // An agent that has left this much unread has given up waiting.
    if (outbox->frames.size() < contract::kMaxInspectionBytes) outbox->frames += frames;
  }
  PerProcess<Reporter>::get().wake();
}

}  // namespace poolwatch::internal::inspect
