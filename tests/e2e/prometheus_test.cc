#include "tests/support/prometheus.h"

#include <gtest/gtest.h>

#include <csignal>
#include <set>

#include "tests/e2e/scripted_process.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

// 1,000 tasks succeed and 30 fail. Then 2 hold the workers, 2,000 fill the queue and 17 are
// refused.
void run_known_load(ScriptedProcess& shop) {
  ASSERT_EQ(shop.offer("post", "settle", 1000, "noodle-house"), 1000);
  ASSERT_EQ(shop.offer("fail", "settle", 30), 30);
  shop.tell("rest");
  ASSERT_EQ(shop.offer("hold", "settle", 2), 2);
  ASSERT_EQ(shop.await("settle", "active", 2), 2);
  ASSERT_EQ(shop.offer("post", "settle", 2017), 2000);
  shop.tell("release");
  shop.tell("rest");
}

void expect_known_load(const Prometheus& prometheus, int times) {
  const std::map<std::string, int> per_load = {
      {R"(threadpool_submitted_tasks_total{application="shop",pool="settle",process_index="0"})",
       3049},
      {R"(threadpool_completed_tasks_total{outcome="ok"})", 3002},
      {R"(threadpool_completed_tasks_total{outcome="error"})", 30},
      {R"(threadpool_rejected_tasks_total{reason="queue_full"})", 17},
      {R"(sum(threadpool_rejected_tasks_total))", 17},
      {R"(threadpool_task_wait_seconds_count)", 3032},
      {R"(threadpool_task_duration_seconds_count)", 3032},
      {R"(threadpool_task_duration_seconds_bucket{le="+Inf"})", 3032},
      {R"(sum(threadpool_tag_tasks_total{outcome="ok"}))", 1000},
      {R"(threadpool_queue_size)", 0},
      {R"(threadpool_active_threads)", 0}};
  for (const auto& [query, count] : per_load) {
    EXPECT_EQ(prometheus.await(query, count * times), count * times) << query;
  }
}

TEST(RealPrometheus, CountsAreExactAlsoAfterTheAgentIsKilled) {
  POOLWATCH_NEEDS_PROGRAM("prometheus");
  RunningAgent agent;
  const Prometheus prometheus({agent.metrics_address()});
  ScriptedProcess shop(agent);
  shop.create("settle", 2, 2000);
  ASSERT_EQ(prometheus.await("threadpool_submitted_tasks_total", 0), 0);

  run_known_load(shop);
  expect_known_load(prometheus, 1);
  EXPECT_EQ(prometheus.value("threadpool_queue_size_peak"), 2000);

  agent.stop(SIGKILL);
  ASSERT_EQ(prometheus.await("up", 0), 0);
  run_known_load(shop);
  agent.start();
  expect_known_load(prometheus, 2);
  EXPECT_EQ(prometheus.value("resets(threadpool_submitted_tasks_total[1h])"), 0);
}

TEST(RealPrometheus, ScrapesNamesThatAreNotPlainText) {
  POOLWATCH_NEEDS_PROGRAM("prometheus");
  const std::map<std::string, std::string> label_of_name = {
      {"say \"hi\"", "say \"hi\""},
      {"back\\slash", "back\\slash"},
      {"a\"} 1\nup{x=\"", "a\"} 1\\x0aup{x=\""},
      {"结算线程池", "结算线程池"},
      {"caf\xe9", "caf\\xe9"},
      {"caf\\xe9", "caf\\x5cxe9"},
      {"cut\xe7\xbb", "cut\\xe7\\xbb"},
      {"surrogate\xed\xa0\x80", "surrogate\\xed\\xa0\\x80"}};
  const RunningAgent agent;
  const Prometheus prometheus({agent.metrics_address()});
  ScriptedProcess shop(agent, "外卖\n\xff\"");
  std::set<std::string> labels;
  for (const auto& [name, label] : label_of_name) {
    shop.create(name, 1);
    shop.offer("post", name, 10, name);
    labels.insert(label);
  }

  ASSERT_EQ(prometheus.await("sum(threadpool_tag_tasks_total)", 80), 80);
  EXPECT_EQ(prometheus.value("min_over_time(up[1h])"), 1);
  std::set<std::string> pools;
  for (const Sample& sample : prometheus.query("threadpool_submitted_tasks_total == 10")) {
    EXPECT_EQ(sample.labels.at("application"), "外卖\\x0a\\xff\"");
    pools.insert(sample.labels.at("pool"));
  }
  EXPECT_EQ(pools, labels);
  for (const Sample& sample : prometheus.query("threadpool_tag_tasks_total > 0")) {
    EXPECT_EQ(sample.labels.at("tag"), sample.labels.at("pool"));
  }
}

TEST(RealPrometheus, PromtoolFindsNothingWrongWithTheMetrics) {
  POOLWATCH_NEEDS_PROGRAM("promtool");
  const RunningAgent agent;
  const ChildProcess service({built("takeout"), "--scenario", "leak", "--duration", "120"},
                             agent.client_environment("takeout"));
  // promtool is content with an empty page, so wait for the series that come last.
  std::string page;
  ASSERT_TRUE(eventually([&] {
    page = agent.metrics_text();
    return Scrape(page).sum("threadpool_tag_thread_local_leaks_total") > 0;
  }));

  const Outcome check = run({"promtool", "check", "metrics"}, {}, page);
  EXPECT_TRUE(check.ok()) << check;
  EXPECT_EQ(check.out + check.err, "");
}

}  // namespace
}  // namespace poolwatch::test
