// The breakdown and the advice on real work, through a real agent. The waits are long, so that a
// busy machine changes none of the answers; scripts/bench has the accuracy on an idle one.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <json/json.h>

#include "tests/support/eventually.h"
#include "tests/support/running_agent.h"
#include "tests/workloads/workloads.h"

namespace poolwatch::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class RealAdvice : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    agent.emplace();
    configure({.socket = agent->socket(), .disabled = false});
  }
  static void TearDownTestSuite() { agent.reset(); }

  static Json::Value advice_on(const std::string& pool) {
    Json::Value advice;
    EXPECT_TRUE(eventually([&] {
      std::this_thread::sleep_for(200ms);
      advice = agent->api("GET", "/api/v1/pools/" + pool + "/advice").json();
      return advice.isMember("recommended_threads");
    })) << advice;
    return advice;
  }

  /// Of the time that has been divided so far, which is all but the last moments of the busy time.
  static double share_of(const std::string& pool, const std::string& state) {
    const Scrape scrape = agent->scrape();
    const double divided = scrape.sum("threadpool_thread_seconds_total", {{"pool", pool}}).value();
    const double busy = scrape.sum("threadpool_busy_seconds_total", {{"pool", pool}}).value();
    EXPECT_LE(divided, busy * 1.000001);
    EXPECT_GT(divided, busy / 2);
    return scrape.sum("threadpool_thread_seconds_total", {{"pool", pool}, {"state", state}})
               .value() /
           divided;
  }

  static inline std::optional<RunningAgent> agent;
};

struct Loaded {
  Loaded(const std::string& kind, const ExecutorOptions& options, double rate)
      : pool(kind, options), load(offer_steadily(pool, rate, make_workload(kind).task)) {}

  Executor pool;
  std::jthread load;
};

TEST_F(RealAdvice, WaitingForOnesOwnReplyIsBlockedAndCallsForMoreThreads) {
  const ExecutorOptions options{.core_threads = 4, .queue_capacity = 20};
  const std::array<Loaded, 3> pools = {
      {{"sleep", options, 600}, {"socket", options, 600}, {"own_future", options, 600}}};
  for (const Loaded& loaded : pools) {
    const std::string& name = loaded.pool.name();
    const Json::Value advice = advice_on(name);
    EXPECT_EQ(advice["verdict"], "undersized") << advice;
    EXPECT_EQ(advice["recommended_threads"], 8) << "a step, not a leap: " << advice;
    EXPECT_GT(share_of(name, "blocked"), 0.6) << name;
    EXPECT_LT(share_of(name, "contended"), 0.1) << name;
  }
}

TEST_F(RealAdvice, WaitingForAScarceConnectionIsContendedAndThePrintedCommandApplies) {
  const Loaded loaded("connections", {.core_threads = 32, .queue_capacity = 20}, 1000);
  const Json::Value advice = advice_on("connections");
  EXPECT_EQ(advice["verdict"], "contended") << advice;
  EXPECT_NEAR(share_of("connections", "contended"), 28.0 / 32, 0.15);

  const Outcome printed = agent->cli({"advise", "connections"});
  EXPECT_THAT(printed.out, HasSubstr("poolwatch resize connections --core 16 --max 16"));
  const Outcome applied = run({"sh", "-c", POOLWATCH_BIN_DIR "/" + advice["command"].asString()},
                              {{"POOLWATCH_STATE_DIR", agent->state_dir()}});
  EXPECT_TRUE(applied.ok()) << applied.err;
  EXPECT_EQ(loaded.pool.settings().max_threads, 16);
  EXPECT_EQ(agent->api("GET", "/api/v1/pools/connections/advice").json()["verdict"],
            "not_enough_data");
}

TEST_F(RealAdvice, ALatchOfTwoIsNotTakenForAMutex) {
  const Loaded loaded("own_latch", {.core_threads = 4, .queue_capacity = 20}, 600);
  const Json::Value advice = advice_on("own_latch");
  EXPECT_LT(share_of("own_latch", "contended"), 0.1);
  EXPECT_GE(advice["recommended_threads"].asInt(), 4) << advice;
}

TEST_F(RealAdvice, AThousandThreadsOnOneLockAreContended) {
  const ChildProcess example({built("one_lock")}, agent->client_environment("example"));
  ASSERT_EQ(agent->await("threadpool_active_threads", {{"pool", "rates"}}, 1000), 1000);
  const Json::Value advice = advice_on("rates");
  EXPECT_EQ(advice["verdict"], "contended") << advice;
  EXPECT_THAT(advice["summary"].asString(), HasSubstr("mutex"));
  EXPECT_LT(advice["recommended_threads"].asInt(), 200) << advice;
}

TEST_F(RealAdvice, AProbeSeesOnlyTimeInsideItsTasks) {
  // The threads spend most of their time on a mutex, but between tasks.
  Probe probe("inside");
  std::mutex outside;
  Executor pool("outside", {.core_threads = 8, .queue_capacity = 8});
  const std::jthread load = offer_steadily(pool, 200, [&] {
    {
      const std::lock_guard lock(outside);
      std::this_thread::sleep_for(20ms);
    }
    probe.wrap([] { std::this_thread::sleep_for(30ms); })();
  });
  EXPECT_EQ(advice_on("outside")["verdict"], "contended");
  EXPECT_GT(share_of("outside", "contended"), 0.5);
  EXPECT_EQ(share_of("inside", "contended"), 0);
  EXPECT_GT(share_of("inside", "blocked"), 0.6);
}

TEST_F(RealAdvice, IdleWorkersCountForNothingAndTooManyAreCalledSo) {
  const Loaded loaded("sleep", {.core_threads = 200}, 100);
  const Json::Value advice = advice_on(loaded.pool.name());
  EXPECT_EQ(advice["verdict"], "oversized") << advice;
  EXPECT_LT(advice["recommended_threads"].asInt(), 20);
  EXPECT_LT(share_of(loaded.pool.name(), "contended"), 0.1);
}

TEST_F(RealAdvice, ComputingOnMoreThreadsThanCpusIsCpuBound) {
  // One CPU for the pool, so that the rest of the machine is left to other tests.
  cpu_set_t all;
  cpu_set_t one{};
  ::sched_getaffinity(0, sizeof all, &all);
  CPU_SET(::sched_getcpu(), &one);
  ::sched_setaffinity(0, sizeof one, &one);
  const Loaded loaded("cpu", {.core_threads = 8, .queue_capacity = 100, .nice = 5}, 1000);
  ::sched_setaffinity(0, sizeof all, &all);
  const Json::Value advice = advice_on("cpu");
  EXPECT_EQ(advice["verdict"], "cpu_bound") << advice;
  EXPECT_THAT(advice["summary"].asString(), HasSubstr("more threads will not help"));
  EXPECT_GT(share_of("cpu", "runnable"), 0.6);
  EXPECT_GT(share_of("cpu", "cpu"), 0);
  EXPECT_GE(agent->scrape().sum("threadpool_process_usable_cpus", {}), 0.01);
}

}  // namespace
}  // namespace poolwatch::test
