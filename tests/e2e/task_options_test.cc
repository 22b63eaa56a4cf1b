#include <functional>
#include <map>
#include <vector>

#include "tests/support/detached.h"
#include "tests/support/reporting_test.h"

namespace poolwatch::test {
namespace {

using namespace std::chrono_literals;

/// A pool whose only worker is held until the gate opens.
class HeldPoolMetrics : public ReportingTest {
 protected:
  Executor& hold(std::int64_t capacity, WhenFull when_full = WhenFull::reject) {
    pool_.emplace(name, ExecutorOptions{.max_threads = 1,
                                        .queue_capacity = capacity,
                                        .when_full = when_full,
                                        .on_error = [](const auto&) {}});
    pool_->post(gate.task());
    EXPECT_TRUE(gate.holds(1));
    return *pool_;
  }

  void TearDown() override {
    gate.open();
    pool_.reset();
  }

  testing::AssertionResult tag_shows(const std::string& tag, const char* outcome, double count) {
    return shows("tag_tasks_total", {{"tag", tag}, {"outcome", outcome}}, count);
  }

  Gate gate;

 private:
  std::optional<Executor> pool_;
};

TEST_F(HeldPoolMetrics, NameTheLastOf100000TagsWhenItCausesAFifthOfTheRejections) {
  Executor& pool = hold(0);
  std::map<std::pair<std::string, Labels>, double> highest;
  int refused = 0;
  const auto offer = [&](const std::string& tag) {
    refused += pool.try_post({.tag = tag}, [] {}) ? 0 : 1;
  };
  const auto check_next_report = [&] {
    // A change is reported at once.
    pool.reconfigure({.stuck_after = refused * 1ms});
    ASSERT_TRUE(shows("rejected_tasks_total", refused));
    const Scrape scrape = agent.scrape();
    for (const char* counter :
         {"threadpool_tag_tasks_total", "threadpool_tag_busy_seconds_total"}) {
      for (const Sample& sample : scrape.select(counter, {{"pool", name}})) {
        double& before = highest[{sample.name, sample.labels}];
        EXPECT_GE(sample.value, before) << sample.labels.at("tag");
        before = sample.value;
      }
    }
    EXPECT_LE(scrape.select("threadpool_tag_busy_seconds_total", {{"pool", name}}).size(), 21U);
  };

  for (int id = 1; id < 100'000; ++id) {
    offer("merchant-" + std::to_string(id));
    if (id % 10'000 == 0) check_next_report();
  }
  for (int count = 1; count <= 25'000; ++count) {
    offer("flood");
    if (count % 5'000 == 0) check_next_report();
  }

  // A tag counts from when it is named, and is never credited with an estimate.
  const std::optional<double> flood = read("tag_tasks_total", {{"tag", "flood"}});
  EXPECT_GT(flood, 0);
  EXPECT_LE(flood, 25'000);
}

TEST_F(HeldPoolMetrics, GiveEachTagItsOutcomesAndBusyTime) {
  Executor& pool = hold(3);

  pool.post({.tag = "slow"}, [] { std::this_thread::sleep_for(50ms); });
  pool.post({.tag = "flaky"}, [] {});
  pool.post({.tag = "flaky"}, this_task::mark_failed);
  EXPECT_FALSE(pool.try_post({.tag = "flaky"}, [] {}));
  gate.open();

  for (const char* outcome : {"ok", "error", "rejected"})
    EXPECT_TRUE(tag_shows("flaky", outcome, 1));
  EXPECT_TRUE(tag_shows("slow", "ok", 1));
  EXPECT_GT(read("tag_busy_seconds_total", {{"tag", "slow"}}), 0.045);
}

TEST_F(HeldPoolMetrics, ShowTheLowestPriorityEvictedFirstAndTheHighestRunFirst) {
  Executor& pool = hold(6, WhenFull::drop_oldest);
  Gate first_normal;

  for (int i = 0; i < 2; ++i) pool.post({.tag = "normal"}, first_normal.task());
  for (int i = 0; i < 4; ++i) pool.post({.tag = "low", .priority = Priority::low}, [] {});
  for (int i = 0; i < 3; ++i) pool.post({.tag = "high", .priority = Priority::high}, [] {});
  gate.open();

  EXPECT_TRUE(tag_shows("high", "ok", 3));
  EXPECT_TRUE(tag_shows("low", "rejected", 3));
  EXPECT_TRUE(shows("rejected_tasks_total", {{"reason", "evicted"}}, 3));
  EXPECT_TRUE(shows("queue_size", 2));
  EXPECT_TRUE(tag_shows("low", "ok", 0));
  first_normal.open();
  EXPECT_TRUE(tag_shows("low", "ok", 1));
}

TEST_F(HeldPoolMetrics, ShowADeadlinePassWhileEveryWorkerIsStuck) {
  Executor& pool = hold(10);
  const auto now = std::chrono::steady_clock::now();

  std::future<void> hurried = pool.submit({.deadline = now + 20ms}, [] {});
  pool.post({.deadline = now + 1h}, [] {});

  EXPECT_TRUE(shows("rejected_tasks_total", {{"reason", "expired"}}, 1));
  EXPECT_TRUE(shows("queue_size", 1));
  EXPECT_THROW(hurried.get(), Rejected);
}

TEST_F(HeldPoolMetrics, CountEveryTaskOfABulkPostThatOnlyPartlyFits) {
  Executor& pool = hold(70);

  EXPECT_EQ(pool.post_bulk(std::vector<std::function<void()>>(100, [] {})), 70U);

  EXPECT_TRUE(shows("rejected_tasks_total", {{"reason", "queue_full"}}, 30));
  EXPECT_TRUE(shows("queue_size", 70));
  gate.open();
  EXPECT_TRUE(shows("completed_tasks_total", 71));
  EXPECT_EQ(read("submitted_tasks_total"), 101);
}

TEST_F(HeldPoolMetrics, CountATaskForEachBatchThatFilledOrTimedOut) {
  Executor& pool = hold(10);
  std::atomic<std::size_t> items = 0;
  const auto count = [&](const std::vector<int>& batch) { items += batch.size(); };
  gate.open();
  {
    Batcher<int> by_size(pool, {.max_items = 10, .max_delay = 1h, .tag = "full"}, count);
    Batcher<int> by_time(pool, {.max_items = 10, .max_delay = 5ms, .tag = "late"}, count);

    for (int item = 0; item < 35; ++item) by_size.add(item);
    by_time.add(0);

    EXPECT_TRUE(tag_shows("full", "ok", 3));
    EXPECT_TRUE(tag_shows("late", "ok", 1));
    EXPECT_EQ(items, 31U);
  }
  pool.wait_idle();
  EXPECT_EQ(items, 36U);
}

Detached hop(Executor& pool, TaskOptions options, std::promise<std::string> outcome) {
  try {
    co_await pool.schedule(std::move(options));
    outcome.set_value(pool.running_in_this_thread() ? "on the pool" : "elsewhere");
  } catch (const Rejected& rejected) {
    outcome.set_value(std::string(to_string(rejected.reason())));
  }
}

TEST_F(HeldPoolMetrics, CountCoroutinesThatResumeOnThePoolOrWithRejected) {
  Executor& pool = hold(2);
  const auto start = [&](TaskOptions options) {
    std::promise<std::string> outcome;
    std::future<std::string> future = outcome.get_future();
    hop(pool, std::move(options), std::move(outcome)).start();
    return future;
  };

  EXPECT_EQ(start({.deadline = std::chrono::steady_clock::now() + 20ms}).get(), "expired");
  auto first = start({.tag = "hop"});
  auto second = start({.tag = "hop"});
  EXPECT_EQ(start({}).get(), "queue_full");
  auto third = start({.tag = "hop", .must_run = true});
  EXPECT_TRUE(shows("queue_size", 3));
  gate.open();

  for (auto* each : {&first, &second, &third}) EXPECT_EQ(each->get(), "on the pool");
  EXPECT_TRUE(tag_shows("hop", "ok", 3));
  EXPECT_TRUE(shows("rejected_tasks_total", 2));
}

}  // namespace
}  // namespace poolwatch::test
