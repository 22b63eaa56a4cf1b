#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "tests/e2e/scripted_process.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

class AgentLifetime : public testing::Test {
 protected:
  AgentLifetime() {
    shop.create("settle", 2);
    await_pools(agent, 1);
  }

  void expect_reports_to_arrive() {
    shop.complete("settle", 5);
    EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {}, 5), 5);
  }

  RunningAgent agent;
  ScriptedProcess shop{agent};
};

TEST_F(AgentLifetime, ASecondAgentOnTheSocketIsRefusedAndTheFirstCarriesOn) {
  const TempDir other_state;

  const Outcome second =
      agent.cli({"agent", "--socket", agent.socket(), "--state-dir", other_state.path(),
                 "--metrics-listen", "127.0.0.1:0", "--control-listen", "127.0.0.1:0"});

  EXPECT_FALSE(second.ok());
  EXPECT_NE(second.err.find(agent.socket()), std::string::npos) << second;
  expect_reports_to_arrive();
  ScriptedProcess newcomer(agent);
  newcomer.create("notify", 1);
  await_pools(agent, 2);
}

TEST_F(AgentLifetime, AStaleSocketIsTakenOver) {
  agent.stop(SIGKILL);
  ASSERT_TRUE(std::filesystem::is_socket(agent.socket()));

  agent.start();

  expect_reports_to_arrive();
}

TEST_F(AgentLifetime, SigtermEndsItCleanlyWithAClientConnected) {
  ASSERT_TRUE(agent.cli({"resize", "settle", "--max", "4"}).ok());

  const Outcome outcome = agent.stop(SIGTERM);

  EXPECT_TRUE(outcome.ok()) << outcome;
  EXPECT_FALSE(std::filesystem::exists(agent.socket()));
  EXPECT_FALSE(agent.cli({"pools"}).ok());
  agent.start();
  expect_reports_to_arrive();
}

TEST_F(AgentLifetime, AProcessKeepsItsIndexAcrossARestartAndAnEndedOnesIndexRests) {
  ScriptedProcess second(agent);
  second.create("settle", 5);
  await_pools(agent, 2);
  ASSERT_TRUE(shop.process().wait().ok());
  // The agent saves the indexes once a second.
  ASSERT_TRUE(eventually([&] {
    std::string saved;
    std::getline(std::ifstream(agent.state_dir() + "/processes.json"), saved, '\0');
    return saved.contains("gone_at");
  }));

  agent.crash_and_restart();
  await_pools(agent, 1);
  ScriptedProcess third(agent);
  third.create("settle", 9);
  await_pools(agent, 2);

  const Scrape scrape = agent.scrape();
  EXPECT_EQ(scrape.sum("threadpool_max_threads", {{"process_index", "1"}}), 5);
  EXPECT_EQ(scrape.sum("threadpool_max_threads", {{"process_index", "2"}}), 9);
}

}  // namespace
}  // namespace poolwatch::test
