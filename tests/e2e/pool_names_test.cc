#include <gtest/gtest.h>

#include "proto/limits.h"
#include "tests/e2e/scripted_process.h"

namespace poolwatch::test {
namespace {

// A sanitizer sees the same paths with fewer, and would take a minute over them all.
constexpr std::size_t kIds = std::string_view(POOLWATCH_SANITIZE).empty() ? 100'000 : 2'000;

class ReportedNames : public testing::Test {
 protected:
  std::optional<double> await_completed(const std::string& pool, double count) const {
    return agent.await("threadpool_completed_tasks_total", {{"pool", pool}}, count);
  }

  RunningAgent agent;
  ScriptedProcess shop{agent};
};

TEST_F(ReportedNames, CountersCarryOnWhenAPoolIsRecreated) {
  shop.create("settle", 2);
  shop.complete("settle", 100);
  shop.tell("destroy settle");
  EXPECT_EQ(await_completed("settle", 100), 100);
  EXPECT_EQ(agent.await("threadpool_max_threads", {}, std::nullopt), std::nullopt);

  shop.create("settle", 3);
  shop.complete("settle", 11);

  EXPECT_EQ(await_completed("settle", 111), 111);
  EXPECT_EQ(agent.scrape().sum("threadpool_task_duration_seconds_count"), 111);
  EXPECT_EQ(agent.scrape().sum("threadpool_max_threads"), 3);
}

TEST_F(ReportedNames, ARecreatedPoolGetsItsOverrideAgain) {
  shop.create("settle", 2);
  await_pools(agent, 1);
  ASSERT_TRUE(agent.cli({"resize", "settle", "--max", "8"}).ok());

  shop.tell("destroy settle");
  shop.create("settle", 2);

  EXPECT_EQ(shop.await("settle", "max_threads", 8), 8);
}

TEST_F(ReportedNames, ASecondLivePoolOfOneNameHasSeriesOfItsOwn) {
  shop.create("settle", 2);
  shop.create("settle", 2);

  shop.complete("settle", 100);
  shop.complete("settle-2", 7);

  EXPECT_EQ(await_completed("settle", 100), 100);
  EXPECT_EQ(await_completed("settle-2", 7), 7);
}

TEST_F(ReportedNames, IdsAsNamesHoldTheCapAndTheOverflowIsCounted) {
  shop.create("settle", 2);
  await_pools(agent, 1);

  shop.tell("many " + std::to_string(kIds) + " 0");
  shop.complete("settle", 100);

  ASSERT_EQ(await_completed("settle", 100), 100);
  const double over = kIds + 1 - contract::kMaxPoolsPerProcess;
  EXPECT_EQ(agent.await("threadpool_unreported_pools_total", {}, over), over);
  EXPECT_LE(Scrape(agent.metrics_text(), "threadpool_submitted_tasks_total").samples().size(),
            contract::kMaxPoolsPerProcess);
}

}  // namespace
}  // namespace poolwatch::test
