#include <gtest/gtest.h>

#include "tests/support/running_agent.h"

namespace poolwatch::test {
namespace {

TEST(AsioSessions, TenThousandRunAtOnceOnFourThreadsAndNoneIsRejected) {
  const RunningAgent agent;

  const Outcome outcome = run({built("asio_sessions")}, agent.client_environment("sessions"));

  EXPECT_TRUE(outcome.ok()) << outcome;
  EXPECT_EQ(outcome.out, "10000 sessions at once took 50000 steps on 4 threads\n");
  ASSERT_EQ(agent.await("poolwatch_agent_pools", {}, 0), 0);
  const Scrape scrape = agent.scrape();
  EXPECT_GE(scrape.sum("threadpool_completed_tasks_total", {{"outcome", "ok"}}), 60'000);
  EXPECT_EQ(scrape.sum("threadpool_completed_tasks_total", {{"outcome", "ok"}}),
            scrape.sum("threadpool_submitted_tasks_total"));
}

}  // namespace
}  // namespace poolwatch::test
