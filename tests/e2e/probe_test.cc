#include <deque>
#include <functional>

#include "tests/support/reporting_test.h"

namespace poolwatch::test {
namespace {

using ProbeMetrics = ReportingTest;

TEST_F(ProbeMetrics, FollowAWrappedTaskAndItsCopiesFromQueueToOutcome) {
  Probe probe(name, {.max_threads = 8});
  std::deque<std::function<void()>> queue;
  for (int i = 0; i < 4; ++i) queue.emplace_back(probe.wrap([] {}));
  queue.emplace_back(probe.wrap({.tag = "refund"}, this_task::mark_failed));
  const auto copies = queue;
  EXPECT_TRUE(shows("queue_size", 5));
  EXPECT_EQ(read("max_threads"), 8);
  EXPECT_EQ(read("queue_capacity"), std::nullopt);

  for (const auto& task : copies) task();
  queue.clear();

  EXPECT_TRUE(shows("tag_tasks_total", {{"tag", "refund"}, {"outcome", "error"}}, 1));
  EXPECT_TRUE(shows("completed_tasks_total", {{"outcome", "ok"}}, 4));
  EXPECT_TRUE(shows("task_wait_seconds_count", 5));
  EXPECT_TRUE(shows("task_duration_seconds_count", 5));
  EXPECT_TRUE(shows("queue_size", 0));
  EXPECT_EQ(read("rejected_tasks_total"), 0);
}

TEST_F(ProbeMetrics, ShowAnEnteredScopeWhileItLastsAndRecordNoWait) {
  Probe probe(name, {.stuck_after = std::chrono::milliseconds(1)});
  {
    const Probe::Scope scope = probe.enter();
    EXPECT_TRUE(shows("stuck_tasks", 1));
    EXPECT_EQ(read("active_threads"), 1);
  }

  EXPECT_TRUE(shows("completed_tasks_total", {{"outcome", "ok"}}, 1));
  EXPECT_TRUE(shows("active_threads", 0));
  EXPECT_EQ(read("task_wait_seconds_count").value_or(0), 0);
}

TEST_F(ProbeMetrics, CountDroppedAndRefusedTasksSoThatTheQueueDoesNotDrift) {
  Probe probe(name);

  for (int i = 0; i < 3; ++i) static_cast<void>(probe.wrap([] {}));
  for (int i = 0; i < 2; ++i) probe.report_rejected();

  EXPECT_TRUE(shows("rejected_tasks_total", {{"reason", "dropped"}}, 3));
  EXPECT_TRUE(shows("rejected_tasks_total", {{"reason", "queue_full"}}, 2));
  EXPECT_TRUE(shows("submitted_tasks_total", 5));
  EXPECT_TRUE(shows("queue_size", 0));
}

TEST_F(ProbeMetrics, FollowAResizeThatTheCallbackTakesAndNotOneThatItRefuses) {
  std::atomic<std::int64_t> threads = 2;
  const auto set_threads = [&](const Settings& sizes) {
    if (sizes.max_threads > 10) throw std::runtime_error("the licence allows ten");
    threads = *sizes.max_threads;
  };
  const Probe probe(name, {.max_threads = 2, .resize = set_threads, .count_threads = [&] {
                             return threads.load();
                           }});

  EXPECT_EQ(resize(6).status, 200);
  EXPECT_EQ(threads, 6);
  const HttpResponse refused = resize(11);

  EXPECT_EQ(refused.status, 409);
  EXPECT_NE(refused.body.find("the licence allows ten"), std::string::npos) << refused.body;
  EXPECT_TRUE(shows("max_threads", 6));
  EXPECT_TRUE(shows("threads", 6));
}

TEST_F(ProbeMetrics, StayWhenAResizeFindsNoCallback) {
  const Probe probe(name, {.max_threads = 2});

  const HttpResponse response = resize(6);

  EXPECT_EQ(response.status, 409);
  EXPECT_NE(response.body.find("no resize callback"), std::string::npos) << response.body;
  EXPECT_EQ(read("max_threads"), 2);
}

}  // namespace
}  // namespace poolwatch::test
