// The application carries on, and loses no count, whatever becomes of its agent.
#include <gtest/gtest.h>

#include <csignal>

#include "tests/e2e/scripted_process.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

// With this many pools, a few reports fill the socket and leave the reporter in mid-write.
void fill_the_socket_of_a_frozen_agent(RunningAgent& agent, ScriptedProcess& shop) {
  shop.create("settle", 2);
  await_pools(agent, 1);
  agent.process().freeze();
  shop.tell("many 150 150");
  ASSERT_TRUE(eventually([&] { return shop.tell("process").at("socket_is_full") == 1; }));
}

void expect_silent_exit(ScriptedProcess& shop) {
  const Outcome outcome = shop.process().wait();
  EXPECT_TRUE(outcome.ok()) << outcome;
  EXPECT_EQ(outcome.err, "");
}

TEST(GoodGuest, RunsSilentlyWithoutAnAgent) {
  const RunningAgent agent({.at_once = false});
  ScriptedProcess shop(agent);
  shop.create("settle", 2);

  shop.complete("settle", 1000);

  EXPECT_EQ(shop.read("settle", "completed"), 1000);
  EXPECT_TRUE(eventually([&] { return shop.tell("process").at("no_agent") == 1; }));
  expect_silent_exit(shop);
}

TEST(GoodGuest, ALateAgentGetsTheCountsFromBeforeItsStart) {
  RunningAgent agent({.at_once = false});
  ScriptedProcess shop(agent);
  shop.create("settle", 2);
  shop.complete("settle", 1000);

  agent.start();

  EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {}, 1000), 1000);
  EXPECT_TRUE(eventually([&] { return shop.tell("process").at("connected") == 1; }));
  expect_silent_exit(shop);
}

TEST(GoodGuest, AFrozenAgentHoldsUpNoTaskAndCatchesUpOnWaking) {
  RunningAgent agent;
  ScriptedProcess shop(agent);
  fill_the_socket_of_a_frozen_agent(agent, shop);

  shop.complete("settle", 20'000);
  shop.tell("destroy settle");
  agent.process().thaw();

  EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {}, 20'000), 20'000);
  EXPECT_EQ(agent.scrape().sum("poolwatch_agent_bad_frames_total"), 0);
}

TEST(GoodGuest, AFrozenAgentDoesNotKeepTheProcessFromExiting) {
  RunningAgent agent;
  ScriptedProcess shop(agent);
  fill_the_socket_of_a_frozen_agent(agent, shop);

  expect_silent_exit(shop);
}

TEST(GoodGuest, AnAgentThatDiesInMidWriteRaisesNoSigpipe) {
  RunningAgent agent;
  ScriptedProcess shop(agent);
  fill_the_socket_of_a_frozen_agent(agent, shop);

  agent.crash_and_restart();
  shop.complete("settle", 1000);

  EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {}, 1000), 1000);
  EXPECT_EQ(agent.scrape().sum("poolwatch_agent_bad_frames_total"), 0);
  EXPECT_EQ(shop.tell("process").at("sigpipe_is_default"), 1);
  expect_silent_exit(shop);
}

TEST(GoodGuest, TheFinalCountsOfShortLivedProcessesArrive) {
  const RunningAgent agent;
  for (int i = 0; i < 10; ++i) {
    const Outcome outcome = run({built("scripted_client")}, agent.client_environment("cron"),
                                "create job 1 100 post job 7 daily");
    ASSERT_TRUE(outcome.ok()) << outcome;
  }

  EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {}, 70), 70);
  EXPECT_EQ(agent.scrape().select("threadpool_submitted_tasks_total").size(), 10U);
  EXPECT_EQ(agent.await("threadpool_max_threads", {}, std::nullopt), std::nullopt);
}

}  // namespace
}  // namespace poolwatch::test
