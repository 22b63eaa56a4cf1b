#include <gtest/gtest.h>

#include "tests/e2e/scripted_process.h"

namespace poolwatch::test {
namespace {

TEST(ForkedProcess, ReportsAsANewProcessAndLeavesItsParentAlone) {
  constexpr int kChildren = 20;
  const RunningAgent agent;
  ScriptedProcess shop(agent);
  shop.create("settle", 4);
  await_pools(agent, 1);
  shop.tell("load settle");

  for (int i = 0; i < kChildren; ++i) ASSERT_EQ(shop.tell("fork settle 25").at("status"), 0);
  shop.tell("rest");

  const auto parents = static_cast<double>(shop.read("settle", "submitted"));
  const char* submitted = "threadpool_submitted_tasks_total";
  EXPECT_EQ(agent.await(submitted, {{"process_index", "0"}}, parents), parents);
  EXPECT_EQ(agent.await(submitted, {{"pool", "child"}}, 25 * kChildren), 25 * kChildren);
  EXPECT_EQ(agent.scrape().select(submitted, {{"pool", "child"}}).size(), std::size_t{kChildren});
  EXPECT_EQ(agent.await(submitted, {{"pool", "settle"}}, parents + 25 * kChildren),
            parents + 25 * kChildren)
      << "a child counts none of its parent's tasks again";
  EXPECT_EQ(agent.scrape().sum("poolwatch_agent_bad_frames_total"), 0);
}

}  // namespace
}  // namespace poolwatch::test
