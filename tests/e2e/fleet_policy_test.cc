#include <gmock/gmock.h>

#include <csignal>
#include <iostream>

#include "tests/e2e/fleet.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

using testing::Each;
using testing::HasSubstr;

std::string policy_with(const std::string& keys) { return "pools: [{pool: settle, " + keys + "}]"; }

TEST(FleetPolicy, TwentyAgentsFollowASwapAndNoneFollowsABrokenOne) {
  Fleet fleet(20);
  // 80 threads over ten pods in the east, and 40 over ten in the west.
  const std::string regional =
      policy_with("total_threads: 120, shares: {east: 2, west: 1}, replicas: {east: 10, west: 10}");
  std::vector<std::int64_t> expected(20, 4);
  for (std::size_t i = 0; i < expected.size(); i += 2) expected[i] = 8;

  fleet.publish(regional);
  const auto swapped = std::chrono::steady_clock::now();
  ASSERT_TRUE(eventually([&] { return fleet.max_threads() == expected; }));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - swapped;
  std::cout << "All 20 applications had the new size after " << taken.count() << " s\n";

  const std::string checked = run({built("poolwatch"), "check", "-"}, {}, regional).out;
  const Labels hash = {{"hash", checked.substr(checked.find("hash is ") + 8, 8)}};
  fleet.publish("pools:\n- {pool: settle, max_threads: 30}\n- {pool: io, max_thread: 2}\n");
  for (Fleet::Pod& pod : fleet.pods()) {
    EXPECT_EQ(pod.agent.await("poolwatch_agent_policy_healthy", {}, 0), 0);
    EXPECT_EQ(pod.agent.scrape().sum("poolwatch_agent_policy_info", hash), 1);
    EXPECT_THAT(pod.agent.process().err(), HasSubstr("line 3: unknown key \"max_thread\""));
  }
  EXPECT_EQ(fleet.max_threads(), expected);

  RunningAgent& restarted = fleet.pods()[0].agent;
  restarted.crash_and_restart();
  ScriptedProcess newcomer(restarted);
  newcomer.create("settle", 2);
  EXPECT_EQ(newcomer.await("settle", "max_threads", 8), 8);

  fleet.publish("pools: []");
  EXPECT_TRUE(eventually([&] { return testing::Value(fleet.max_threads(), Each(2)); }));
}

TEST(FleetPolicy, SighupReadsTheFileAgain) {
  Fleet fleet(1);
  RunningAgent& agent = fleet.pods()[0].agent;
  agent.process().signal(SIGHUP);
  EXPECT_EQ(agent.await("poolwatch_agent_policy_reloads_total", {{"result", "ok"}}, 2), 2);
}

TEST(FleetPolicy, APoolSaysWhichEntryItRefuses) {
  Fleet fleet(1, "pools: [{pool: '*', max_threads: 6}, {pool: settle, max_threads: 500}]");
  Fleet::Pod& pod = fleet.pods()[0];
  EXPECT_EQ(pod.agent.await("threadpool_refused_layers", {}, 1), 1);
  EXPECT_THAT(fleet.max_threads(), Each(6));
  EXPECT_THAT(pod.agent.cli({"pools"}).out,
              HasSubstr("policy layer sets max_threads 500, but is left out: max_threads 500 is "
                        "above the application's bound of 32"));
  EXPECT_EQ(pod.agent.scrape().sum("threadpool_config_changes_total", {{"source", "policy"}}), 1);
}

}  // namespace
}  // namespace poolwatch::test
