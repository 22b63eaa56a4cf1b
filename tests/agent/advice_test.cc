// The advisor's rules, on pools whose behaviour is given by a formula.

#include <gmock/gmock.h>

#include "agent/advice/advice.h"
#include "agent/advice/plan.h"
#include "agent/cli/command_line.h"
#include "agent/json.h"
#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

using ::testing::HasSubstr;

/// Tasks of `cpu` and `wait` seconds on eight CPUs, of which only `slots` can be in their wait at
/// once.
struct ModelLoad {
  double offered = 0;
  double cpu = 0;
  double wait = 0;
  double slots = 1e9;
  /// Whether queueing for a slot shows as a shared wait, and whether the wait itself does.
  bool queue_shows = false;
  bool wait_looks_shared = false;

  Observation at(std::int64_t size) const {
    const auto threads = static_cast<double>(size);
    const double by_cpu = cpu > 0 ? 8 / cpu : offered;
    const double by_slots = wait > 0 ? slots / wait : offered;
    const double completed = std::min({offered, threads / (cpu + wait), by_cpu, by_slots});
    const bool full = completed < offered;
    const double busy = full ? threads : completed * (cpu + wait);
    const double waiting = completed * wait / busy;
    const double stalled = 1 - completed * cpu / busy - waiting;
    const double queued = by_slots < by_cpu ? stalled : 0;
    const double shared = (queue_shows ? queued : 0) + (wait_looks_shared ? waiting : 0);
    return {.seconds = 10,
            .size = size,
            .busy = busy,
            .offered = offered,
            .completed = completed,
            .rejected = offered - completed,
            .mean_queued = full ? 100.0 : 0,
            .queued_share = full ? 1.0 : 0,
            .mean_wait_seconds = full ? 100 / completed : 0,
            .shares = TimeShares{completed * cpu / busy, stalled - queued, shared,
                                 waiting + queued - shared},
            .cpu = CpuUse{.usable = 8, .used = completed * cpu}};
  }
};

/// Follows the advice until it holds still, and checks the end against a sweep of sizes.
Diagnosis follow(const ModelLoad& load, std::int64_t size) {
  LoadEvidence evidence;
  Diagnosis found;
  for (int step = 0;; ++step) {
    evidence.now = load.at(size);
    std::erase_if(evidence.other_sizes, [&](const Observation& old) { return old.size == size; });
    found = diagnose(evidence);
    if (found.threads == size || step == 14) break;
    EXPECT_TRUE(found.threads <= 4 * size || load.wait == 0) << "a leap from " << size;
    evidence.other_sizes.push_back(*evidence.now);
    size = found.threads;
  }
  EXPECT_EQ(found.threads, size) << "it never held still";
  const double best = load.at(5000).completed;
  std::int64_t least = 1;
  while (load.at(least).completed < 0.9 * best) ++least;
  EXPECT_GE(size, least);
  // A pool that keeps up is left alone unless it is more than twice too large.
  EXPECT_LE(size,
            found.verdict == Verdict::healthy ? 3 * least + 2 : std::max(least * 3 / 2, least + 2));
  return found;
}

TEST(Advisor, FollowingItEndsAtARightSizeFromAnyStart) {
  const std::vector<std::pair<ModelLoad, Verdict>> cases = {
      {{.offered = 1e5, .cpu = 0.002}, Verdict::cpu_bound},
      {{.offered = 1e5, .cpu = 0.001, .wait = 0.009}, Verdict::cpu_bound},
      {{.offered = 3000, .wait = 0.08}, Verdict::healthy},
      {{.offered = 2000, .wait = 0.02, .wait_looks_shared = true}, Verdict::healthy},
      {{.offered = 1e4, .wait = 0.01, .slots = 4, .queue_shows = true}, Verdict::contended},
      {{.offered = 1e4, .wait = 0.01, .slots = 4}, Verdict::contended},
      {{.offered = 1e4, .wait = 0.01, .slots = 23}, Verdict::contended},
      {{.offered = 1e4, .wait = 0.01, .slots = 1}, Verdict::contended}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    for (const std::int64_t start : {1, 2, 3, 5, 8, 13, 32, 100, 1000}) {
      SCOPED_TRACE("case " + std::to_string(i) + " from " + std::to_string(start));
      EXPECT_EQ(to_string(follow(cases[i].first, start).verdict), to_string(cases[i].second));
    }
  }
}

TEST(Advisor, APoolThatIsStillStartingThreadsForABacklogDoesNotKeepUp) {
  const Diagnosis found =
      diagnose({.now = Observation{.seconds = 5,
                                   .size = 1000,
                                   .busy = 620,
                                   .offered = 172,
                                   .completed = 170,
                                   .mean_queued = 1000,
                                   .queued_share = 1,
                                   .mean_wait_seconds = 3.4,
                                   .shares = TimeShares{0, 0, 0.99, 0.01, 0.99}}});
  EXPECT_EQ(found.verdict, Verdict::contended);
  EXPECT_LT(found.threads, 20);
}

TEST(Advisor, AMutexIsSureEnoughForMoreThanAStep) {
  Observation now =
      ModelLoad{.offered = 1e4, .wait = 0.001, .slots = 1, .queue_shows = true}.at(1000);
  EXPECT_EQ(diagnose({now}).threads, 500);
  now.shares->on_mutex = *now.shares->contended;
  EXPECT_EQ(diagnose({now}).threads, 2);
}

TEST(Advisor, AQueueThatIsNeverEmptyIsSaturationThoughTasksOutlastTheirWait) {
  Observation now = ModelLoad{.offered = 1e4, .wait = 5}.at(1000);
  now.busy = 940;
  now.offered = now.completed;
  now.rejected = 0;
  now.mean_wait_seconds = 2.9;
  EXPECT_EQ(diagnose({now}).verdict, Verdict::undersized);
}

TEST(Advisor, CallsThatAllTimeOutGetNoAdviceToGrow) {
  Observation now = ModelLoad{.offered = 100, .wait = 1}.at(10);
  now.failed = now.completed;
  EXPECT_EQ(diagnose({now}).threads, 10);
  EXPECT_THAT(diagnose({now}).summary, HasSubstr("more threads will not help"));
}

TEST(Advisor, APoolThatOtherProcessesCrowdOutIsNotShrunk) {
  Observation now = ModelLoad{.offered = 2000, .wait = 0.02}.at(32);
  now.shares = TimeShares{.cpu = 0.01, .runnable = 0.9, .contended = 0, .blocked = 0.09};
  now.cpu->used = 0.32;
  EXPECT_EQ(diagnose({now}).verdict, Verdict::cpu_bound);
  EXPECT_EQ(diagnose({now}).threads, 32);
}

TEST(Advisor, APoolThatKeepsUpNeverGetsFewerThreadsThanItUses) {
  Observation busy_process = ModelLoad{.offered = 1000, .wait = 0.02}.at(200);
  busy_process.shares = TimeShares{.cpu = 0.04, .runnable = 0.4, .contended = 0, .blocked = 0.56};
  busy_process.cpu->used = 7.5;
  EXPECT_GT(diagnose({.now = busy_process, .busiest = 60}).threads, 60);
  const Observation shared_wait =
      ModelLoad{.offered = 1000, .wait = 0.02, .wait_looks_shared = true}.at(200);
  EXPECT_GT(diagnose({shared_wait}).threads, 20);
}

TEST(Advisor, AResizeInCalmTimesIsNoEvidenceOfACeiling) {
  const Diagnosis found = diagnose({ModelLoad{.offered = 1000, .wait = 0.1}.at(50),
                                    {ModelLoad{.offered = 1000, .wait = 0.01}.at(20)}});
  EXPECT_EQ(found.verdict, Verdict::undersized);
}

TEST(Advisor, TheQueueFitsTheObjectiveButKeepsRoomForBurstsAndSlowTasks) {
  wire::PoolReport pool;
  for (const auto& [name, value] :
       {std::pair("queue_capacity", 10'000), {"latency_objective", 500'000'000}}) {
    wire::Setting& setting = *pool.mutable_configuration()->add_settings();
    setting.set_name(name);
    setting.set_value(value);
  }
  const auto capacity_for = [&](const ModelLoad& load) {
    return advise(pool, {load.at(100)}).settings[contract::SettingId::queue_capacity];
  };
  EXPECT_EQ(capacity_for({.offered = 80, .wait = 0.125}), 52) << "13 threads start 104 a second";
  EXPECT_EQ(capacity_for({.offered = 0.6, .wait = 10}), 10'000);
  pool.mutable_gauges()->set_queue_size_peak(900);
  EXPECT_EQ(capacity_for({.offered = 80, .wait = 0.125}), 1800);
}

TEST(Advisor, AQuietMomentDoesNotShrinkAPoolBelowItsPeak) {
  const Observation now = ModelLoad{.offered = 100, .wait = 0.02}.at(100);
  EXPECT_EQ(diagnose({.now = now, .busiest = 2}).verdict, Verdict::oversized);
  EXPECT_EQ(diagnose({.now = now, .busiest = 60}).verdict, Verdict::healthy);
}

class AdviceRoute : public CoreRig {
 protected:
  /// Every thread is busy with blocked tasks of 100 ms, and the rest are rejected. In an outage
  /// each fails after a second instead.
  void overload(Client& client, const std::string& name, int seconds, bool outage = false) {
    wire::PoolReport& pool = client.pools[name];
    wire::Counters& counters = *pool.mutable_counters();
    if (counters.rejected().empty()) counters.add_rejected()->set_name("queue_full");
    for (int i = 0; i < seconds; ++i) {
      const auto threads = client.setting(name);
      counters.set_submitted(counters.submitted() + 200 * threads);
      counters.set_completed_ok(counters.completed_ok() + (outage ? 0 : 10 * threads));
      counters.set_completed_error(counters.completed_error() + (outage ? threads : 0));
      counters.mutable_rejected(0)->set_count(counters.submitted() - counters.completed_ok() -
                                              counters.completed_error());
      counters.set_busy_seconds(counters.busy_seconds() + static_cast<double>(threads));
      counters.mutable_thread_seconds()->set_cpu(0);
      counters.mutable_thread_seconds()->set_blocked(counters.busy_seconds());
      advance(1s);
      say(client, client.report(name));
      core->maintain();
    }
  }
};

TEST_F(AdviceRoute, NeedsSomeSecondsAtOneSizeAndRemembersTheOthers) {
  Client& client = join();
  overload(client, "settle", 3);
  EXPECT_EQ(get("pools/settle/advice").body["verdict"], "not_enough_data");
  EXPECT_FALSE(get("pools/settle/advice").body.isMember("recommended_threads"));
  overload(client, "settle", 7);
  Json::Value advice = get("pools/settle/advice").body;
  EXPECT_EQ(advice["verdict"], "undersized");
  EXPECT_EQ(advice["command"].asString(),
            "poolwatch resize settle --core 8 --max 8 --keep-alive 1m --for 30m");
  EXPECT_THAT(to_line(advice["not_measured"]), HasSubstr("use of CPU"));

  ASSERT_EQ(patch(R"({"max_threads": 50})").status, 200);
  EXPECT_EQ(get("pools/settle/advice").body["verdict"], "not_enough_data");
  overload(client, "settle", 10);
  advice = get("pools/settle/advice").body;
  EXPECT_THAT(to_line(advice["evidence"]), HasSubstr("kept pace with threads from 4 to 50"));
  EXPECT_EQ(advice["recommended_threads"], 160);
  EXPECT_THAT(advice["summary"].asString(), HasSubstr("bound of 160 is what binds"));

  advance(10s);
  EXPECT_EQ(get("pools/settle/advice").body["summary"], "The process has stopped reporting.");
  EXPECT_EQ(get("pools/nobody/advice").status, 404);
}

TEST_F(AdviceRoute, TheStartOfAnOutageIsNoReasonToGrow) {
  Client& client = join();
  overload(client, "settle", 12);
  for (int second = 1; second <= 6; ++second) {
    overload(client, "settle", 1, /*outage=*/true);
    EXPECT_EQ(get("pools/settle/advice").body["verdict"],
              second < 5 ? "not_enough_data" : "contended");
  }
}

TEST_F(AdviceRoute, FiveSecondsOfASurgeOutweighTheCalmBeforeIt) {
  Client& client = join();
  for (int second = 0; second < 12; ++second) {
    advance(1s);
    say(client, client.report("settle"));
    core->maintain();
  }
  overload(client, "settle", 5);
  EXPECT_THAT(get("pools/settle/advice").body["summary"].asString(),
              HasSubstr("Every thread is busy"));
}

TEST_F(AdviceRoute, ANameStaysOneWordOfTheCommand) {
  Client& client = join("shop", {"it's $(x)"});
  overload(client, "it's $(x)", 10);
  EXPECT_THAT(get("pools/it%27s%20%24%28x%29/advice").body["command"].asString(),
              HasSubstr(R"(resize 'it'\''s $(x)' --core)"));
}

TEST(Plan, SaysWhenThePeakCannotBeServedAndByWhat) {
  const Plan capped = make_plan({.peak_rate = 3000, .task_seconds = 0.08, .max_threads = 160});
  EXPECT_FALSE(capped.serves_peak);
  EXPECT_EQ(capped.summary,
            "The peak cannot be served: it needs 240 busy threads, and the cap of 160 threads "
            "allows 2,000 tasks a second.");
  EXPECT_EQ(capped.stack_bytes, 160.0 * (8 << 20));
  EXPECT_EQ(capped.queue_capacity, 1000);
  EXPECT_THAT(
      make_plan({.peak_rate = 3000, .task_seconds = 0.08, .blocking = 0.9, .cores = 8}).summary,
      HasSubstr("8 cores allows 1,000 tasks"));
  EXPECT_TRUE(make_plan({.peak_rate = 3000, .task_seconds = 0.08, .connections = 240}).serves_peak);
  EXPECT_EQ(make_plan({.peak_rate = 3000, .task_seconds = 0.08}).threads, 288);
}

TEST(Plan, TakesNumbersAsPeopleWriteThemAndRefusesTheAmbiguous) {
  const auto plan = [](const std::string& rate, const std::string& blocking) {
    std::ostringstream out;
    const int code = run_command_line({"plan", "--rate", rate, "--task-time", "80ms", "--blocking",
                                       blocking, "--cores", "8", "--json"},
                                      out, out);
    return std::to_string(code) + out.str();
  };
  EXPECT_THAT(plan("3000", "0.75"), HasSubstr(R"("recommended_threads": 32)"));
  EXPECT_EQ(plan("180000/m", "75%"), plan("3000/s", "0.75"));
  EXPECT_THAT(plan("3,000", "0.9"), HasSubstr("2poolwatch: --rate \"3,000\" is not"));
  EXPECT_THAT(plan("3000", "90"), HasSubstr("2poolwatch: --blocking \"90\" is not"));
}

}  // namespace
}  // namespace poolwatch::agent
