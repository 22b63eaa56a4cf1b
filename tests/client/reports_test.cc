// What the numbers on the wire say of known work.

#include <sys/prctl.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "client/src/report/registry.h"
#include "proto/buckets.h"
#include "tests/client/breaker_fixtures.h"
#include "tests/client/fake_agent.h"
#include "tests/client/task_fixtures.h"
#include "tests/support/elapsed.h"

namespace poolwatch::test {
namespace {

std::uint64_t observations(const wire::Histogram& histogram) {
  return std::accumulate(histogram.counts().begin(), histogram.counts().end(), std::uint64_t{0});
}

TEST(Reports, CountEveryTaskAndKeepABurstsPeak) {
  FakeAgent agent;
  Executor pool("counted", {.max_threads = 3, .queue_capacity = 500});
  Gate gate;
  for (int i = 0; i < 3; ++i) pool.post(gate.task());
  ASSERT_TRUE(gate.holds(3));
  for (int i = 0; i < 400; ++i)
    pool.post({.tag = i < 30 ? "few" : ""}, [i] {
      if (i < 7) this_task::mark_failed();
    });
  gate.open();
  pool.shutdown();
  EXPECT_FALSE(pool.try_post({.tag = "few"}, [] {}));

  const wire::PoolReport report = agent.fresh_report("counted");
  const wire::Counters& counters = report.counters();
  EXPECT_EQ(report.kind(), "executor");
  EXPECT_EQ(counters.submitted(), 404);
  EXPECT_EQ(counters.completed_ok(), 396);
  EXPECT_EQ(counters.completed_error(), 7);
  EXPECT_EQ(named(counters.rejected(), "shutdown").count(), 1);
  EXPECT_EQ(named(counters.rejected(), "evicted").count(), 0);
  EXPECT_EQ(observations(counters.wait()), 403);
  EXPECT_EQ(observations(counters.run()), 403);
  ASSERT_EQ(counters.tags_size(), 1);
  EXPECT_EQ(counters.tags(0).ok(), 23);
  EXPECT_EQ(counters.tags(0).error(), 7);
  EXPECT_EQ(counters.tags(0).rejected(), 1);
  EXPECT_EQ(report.gauges().queue_size(), 0);
  EXPECT_EQ(report.gauges().queue_size_peak(), 400);
  EXPECT_EQ(report.gauges().active_threads_peak(), 3);
  EXPECT_EQ(named(report.configuration().settings(), "queue_capacity").value(), 500);
}

TEST(Reports, DurationsAgreeWithTheSystemsClock) {
  FakeAgent agent;
  Executor pool("timed", {.max_threads = 1, .latency_objective = 50ms});
  double inner = 0;
  const auto before = std::chrono::steady_clock::now();
  pool.submit([&] {
        const auto start = std::chrono::steady_clock::now();
        std::this_thread::sleep_for(100ms);
        inner = seconds_since(start);
      })
      .get();
  const double outer = seconds_since(before);

  const wire::Counters counters = agent.fresh_report("timed").counters();
  const double ran = counters.run().sum_seconds();
  EXPECT_GE(ran, inner * 0.999);
  EXPECT_LE(ran + counters.wait().sum_seconds(), outer * 1.001);
  EXPECT_EQ(counters.run().first_bucket(), contract::buckets::index_of(ran));
  EXPECT_EQ(counters.slow_runs(), 1);
  EXPECT_NEAR(counters.busy_seconds(), ran, ran * 0.01);
}

TEST(Reports, AHungTaskShowsWhileItHangs) {
  FakeAgent agent;
  Executor pool("hung", {.max_threads = 1, .stuck_after = 10ms});
  Probe probe("hung-probe", {.stuck_after = 10ms});
  Gate gate;
  const auto start = std::chrono::steady_clock::now();
  pool.post(probe.wrap(gate.task()));
  pool.post(probe.wrap([] {}));
  for (const char* name : {"hung", "hung-probe"}) {
    const auto report = agent.report(name, [](const auto& got) {
      return got.gauges().oldest_queued_task_seconds() > 0.5 &&
             got.gauges().oldest_running_task_seconds() > 0.5;
    });
    EXPECT_EQ(report.gauges().stuck_tasks(), 1);
    EXPECT_EQ(report.gauges().queue_size(), 1);
    EXPECT_EQ(report.gauges().has_threads(), report.kind() == "executor");
    EXPECT_LT(report.gauges().oldest_queued_task_seconds(), seconds_since(start) * 1.001);
    EXPECT_EQ(report.counters().busy_seconds(), report.gauges().oldest_running_task_seconds());
  }
}

TEST(Reports, WhereTheKernelHidesWaitsContendedIsAbsentAndTheCauseIsGiven) {
  FakeAgent agent;
  Executor pool("hidden", {.max_threads = 1});
  agent.accept();
  // As after a daemon's setuid. Only root can see through it, so root steps down too.
  const uid_t user = ::geteuid();
  ASSERT_EQ(::seteuid(user == 0 ? 65534 : user), 0);
  ::prctl(PR_SET_DUMPABLE, 0);
  Gate gate;
  gate.occupy(pool);
  const auto has_looked = [](const auto& got) {
    return got.counters().thread_seconds().blocked() > 0;
  };
  const wire::ThreadSeconds split = agent.report("hidden", has_looked).counters().thread_seconds();
  ASSERT_EQ(::seteuid(user), 0);
  ::prctl(PR_SET_DUMPABLE, 1);
  EXPECT_FALSE(split.has_contended());
  EXPECT_TRUE(split.has_cpu());
  EXPECT_THAT(split.faults(), ElementsAre(HasSubstr("syscall: Permission denied")));
}

TEST(Reports, AProbeKeepsThePeakOfABurstBetweenReports) {
  FakeAgent agent;
  Probe probe("burst-probe");
  std::vector<std::function<void()>> tasks(300);
  for (auto& task : tasks) task = probe.wrap([] {});
  std::this_thread::sleep_for(1ms);
  for (auto& task : tasks) task();
  const wire::PoolReport report = agent.fresh_report("burst-probe");
  EXPECT_EQ(report.gauges().queue_size_peak(), 300);
  EXPECT_EQ(report.gauges().oldest_queued_task_seconds(), 0);
}

TEST(Reports, CountersCarryOnUnderANameAndOutliveAProbe) {
  FakeAgent agent;
  Executor("again").post({.tag = "t"}, [] {});
  std::function<void()> orphan;
  {
    Probe probe("again");
    EXPECT_EQ(probe.stats().completed, 0);
    EXPECT_EQ(Executor("again").name(), "again-2");
    orphan = probe.wrap({.tag = "t"}, [] {});
  }
  orphan();
  const auto report =
      agent.report("again", [](const auto& got) { return got.counters().completed_ok() == 2; });
  EXPECT_TRUE(report.has_ended_at());
  EXPECT_FALSE(report.has_gauges());
  EXPECT_EQ(report.generation(), 2);
  EXPECT_EQ(report.counters().tags(0).ok(), 2);
}

thread_local std::string cleared;
thread_local std::string kept;

TEST(Reports, LeaksAreCountedByNameAndTagWithTheBytesThatStay) {
  const auto first =
      watch_thread_local("cleared", [] { return !cleared.empty(); }, [] { cleared.clear(); });
  const auto second =
      watch_thread_local("kept", [] { return !kept.empty(); }, {}, [] { return kept.size(); });
  FakeAgent agent;
  Executor pool("leaks", {.max_threads = 1});
  EXPECT_EQ(named(agent.fresh_report("leaks").counters().leaks(), "cleared").count(), 0);
  for (int i = 0; i < 3; ++i)
    pool.post({.tag = "culprit"}, [] {
      cleared = "x";
      kept += "1234";
    });
  pool.submit({.tag = "innocent"}, [] {}).get();

  const wire::Counters counters = agent.fresh_report("leaks").counters();
  EXPECT_EQ(named(counters.leaks(), "cleared").count(), 3);
  EXPECT_FALSE(named(counters.leaks(), "cleared").has_retained_bytes());
  EXPECT_EQ(named(counters.leaks(), "kept").count(), 3);
  EXPECT_EQ(named(counters.leaks(), "kept").retained_bytes(), 12);
  EXPECT_EQ(named(counters.leaks(), "kept").last_tag(), "culprit");
  for (const auto& tag : counters.tags()) EXPECT_EQ(tag.leaks(), tag.tag() == "culprit" ? 6 : 0);
}

TEST(Registry, APoolPastTheLimitIsCountedAndListedOnceAnEndedOneIsForgotten) {
  internal::Registry registry(1);
  const internal::TimePoint start;
  registry.release(*registry.claim("first", true), start);
  const auto second = registry.claim("second", true);
  EXPECT_EQ(registry.pools_over_limit(), 1);
  registry.retire_ended(start + contract::kRetention);
  EXPECT_EQ(registry.find_listed("second"), nullptr);
  registry.retire_ended(start + 2 * contract::kRetention);
  EXPECT_EQ(registry.find_listed("first"), nullptr);
  EXPECT_EQ(registry.find_listed("second"), second);
}

TEST(Reports, ABreakersCountsCarryOnThroughItsEndAndItsSuccessor) {
  FakeAgent agent;
  Executor pool("carrier");
  const auto calls = [](const wire::PoolReport& report, const char* outcome) {
    return named(report.breaker().calls(), outcome).count();
  };
  BreakerCall<std::string> late;
  {
    CircuitBreaker breaker("carried", pool,
                           {.timeout = 1h, .minimum_calls = 2, .window = 1h, .open_for = 1h});
    breaker.call(answer_well).get();
    breaker.call(answer_badly, name_cause).get();
    late = breaker.call(answer_well, name_cause);
    const wire::PoolReport report = agent.fresh_report("carried");
    EXPECT_EQ(report.subject(), wire::BREAKER);
    EXPECT_EQ(report.kind(), "breaker");
    EXPECT_FALSE(report.has_gauges());
    EXPECT_EQ(named(report.configuration().settings(), "minimum_calls").value(), 2);
    EXPECT_EQ(report.breaker().state(), "open");
    EXPECT_EQ(report.breaker().window_calls(), 2);
    EXPECT_EQ(report.breaker().window_errors(), 1);
    EXPECT_EQ(calls(report, "timeout") + calls(report, "rejected") + calls(report, "ignored"), 0);
  }
  late.get();
  const wire::PoolReport ended = agent.report("carried", [](const auto& got) {
    return got.has_ended_at() && got.breaker().fallbacks_ok() == 2;
  });
  EXPECT_EQ(ended.breaker().state(), "");
  EXPECT_EQ(ended.breaker().pool(), "carrier");

  CircuitBreaker successor("carried", pool, {.timeout = 1h});
  successor.call(answer_well).get();
  const wire::PoolReport report = agent.fresh_report("carried");
  EXPECT_EQ(report.generation(), ended.generation() + 1);
  EXPECT_EQ(report.breaker().state(), "closed");
  EXPECT_EQ(report.breaker().opened(), 1);
  EXPECT_EQ(calls(report, "ok"), 2);
  EXPECT_EQ(calls(report, "error"), 1);
  EXPECT_EQ(calls(report, "short_circuited"), 1);
}

TEST(Reports, ABreakersChangeOfStateDoesNotWaitForTheNextRound) {
  FakeAgent agent;
  Executor pool("herald");
  // Tries again if the machine was slow.
  EXPECT_TRUE(eventually(
      [&] {
        CircuitBreaker breaker("heralded", pool, {.minimum_calls = 1});
        // The second of these is surely from a round, and the next is a second away.
        agent.fresh_report("herald");
        const std::uint64_t round = agent.fresh_report("herald").taken_at();
        breaker.call(answer_badly, name_cause).get();
        const auto is_open = [](const auto& got) { return got.breaker().state() == "open"; };
        return agent.report("heralded", is_open).taken_at() < round + 500'000'000;
      },
      10s));
}

}  // namespace
}  // namespace poolwatch::test
