#include <gtest/gtest.h>

#include <thread>

#include "tests/e2e/scripted_process.h"

namespace poolwatch::test {
namespace {

void expect_cumulative(const Scrape& scrape, const std::string& histogram) {
  const std::vector<Sample> buckets = scrape.select(histogram + "_bucket");
  ASSERT_EQ(buckets.size(), 32U);
  for (std::size_t i = 1; i < buckets.size(); ++i) {
    EXPECT_LT(std::stod(buckets[i - 1].labels.at("le")), std::stod(buckets[i].labels.at("le")));
    EXPECT_LE(buckets[i - 1].value, buckets[i].value);
  }
  EXPECT_EQ(buckets.back().labels.at("le"), "+Inf");
  EXPECT_EQ(scrape.sum(histogram + "_count"), buckets.back().value);
}

bool only_rises(const std::string& name) {
  return name.ends_with("_total") || name.ends_with("_bucket") || name.ends_with("_count") ||
         name.ends_with("_sum");
}

TEST(ScrapeUnderLoad, IsCumulativeAndNoCounterFallsWhileWorkersComeAndGo) {
  const RunningAgent agent;
  ScriptedProcess shop(agent);
  shop.create("settle", 2, 50);
  await_pools(agent, 1);
  shop.tell("load settle");

  std::map<std::pair<std::string, Labels>, double> latest;
  for (int round = 0; round < 60; ++round) {
    // Each change brings a fresh report.
    const std::string body = R"({"max_threads": )" + std::to_string(round % 2 == 0 ? 12 : 1) + "}";
    ASSERT_EQ(agent.api("PATCH", "/api/v1/pools/settle", body).status, 200);
    std::this_thread::sleep_for(std::chrono::milliseconds(30));

    const Scrape scrape = agent.scrape();
    expect_cumulative(scrape, "threadpool_task_wait_seconds");
    expect_cumulative(scrape, "threadpool_task_duration_seconds");
    EXPECT_GE(scrape.sum("threadpool_submitted_tasks_total").value(),
              scrape.sum("threadpool_completed_tasks_total").value() +
                  scrape.sum("threadpool_rejected_tasks_total").value());
    for (const Sample& sample : scrape.samples()) {
      if (!only_rises(sample.name)) continue;
      double& before = latest[{sample.name, sample.labels}];
      EXPECT_GE(sample.value, before) << sample.name << " fell in round " << round;
      before = sample.value;
    }
  }

  shop.tell("rest");
  const auto completed = static_cast<double>(shop.read("settle", "completed"));
  EXPECT_GT(completed, 0);
  EXPECT_EQ(agent.await("threadpool_completed_tasks_total", {}, completed), completed);
  const auto submitted = static_cast<double>(shop.read("settle", "submitted"));
  EXPECT_EQ(agent.await("threadpool_rejected_tasks_total", {}, submitted - completed),
            submitted - completed);
}

}  // namespace
}  // namespace poolwatch::test
