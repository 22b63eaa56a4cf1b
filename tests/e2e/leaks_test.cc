#include <csignal>
#include <string>

#include "tests/support/reporting_test.h"

namespace poolwatch::test {
namespace {

thread_local std::size_t session_bytes = 0;

bool has_session() { return session_bytes != 0; }
void close_session() { session_bytes = 0; }
std::size_t session_size() { return session_bytes; }

class LeakMetrics : public ReportingTest {
 protected:
  const Labels session = {{"name", "session"}};
};

TEST_F(LeakMetrics, NameTheThreadLocalAndTheTagThatLeftItEvenByThrowing) {
  const auto watch = watch_thread_local("session", has_session, close_session);
  Executor pool(name, {.max_threads = 1, .on_error = [](const auto&) {}});

  pool.post({.tag = "careless"}, [] { session_bytes = 1; });
  pool.post({.tag = "careless"}, [] {
    session_bytes = 1;
    throw std::runtime_error("task");
  });
  EXPECT_FALSE(pool.submit({.tag = "tidy"}, has_session).get());

  EXPECT_TRUE(shows("thread_local_leaks_total", session, 2));
  EXPECT_TRUE(shows("tag_thread_local_leaks_total", {{"tag", "careless"}}, 2));
  EXPECT_TRUE(shows("tag_thread_local_leaks_total", {{"tag", "tidy"}}, 0));
}

TEST_F(LeakMetrics, ComeFromAProbeToo) {
  const auto watch = watch_thread_local("session", has_session, close_session);
  Probe probe(name);

  probe.wrap({.tag = "careless"}, [] { session_bytes = 1; })();

  EXPECT_FALSE(has_session());
  EXPECT_TRUE(shows("thread_local_leaks_total", session, 1));
  EXPECT_TRUE(shows("tag_thread_local_leaks_total", {{"tag", "careless"}}, 1));
}

TEST_F(LeakMetrics, GiveTheBytesOfWhatCannotBeClearedUntilItIsFreed) {
  const auto watch = watch_thread_local("session", has_session, {}, session_size);
  Executor pool(name, {.max_threads = 1});

  for (int i = 0; i < 3; ++i) pool.post([] { session_bytes += 1000; });
  EXPECT_TRUE(shows("thread_local_retained_bytes", session, 3000));
  EXPECT_TRUE(shows("thread_local_leaks_total", session, 3));

  pool.post(close_session);
  EXPECT_TRUE(shows("thread_local_retained_bytes", session, 0));
}

TEST_F(LeakMetrics, StayAtZeroForATaskLocalThatTravelsAndEnds) {
  const TaskLocal<std::string> trace{inherit};
  const auto watch = watch_thread_local("session", [&] { return trace.get() != nullptr; });
  Executor pool(name, {.max_threads = 1});
  const auto needs_trace = [&] {
    if (*trace != "trace-7") this_task::mark_failed();
  };

  pool.submit([&] {
        trace.set("trace-7");
        for (int i = 0; i < 2; ++i) pool.post(needs_trace);
      })
      .get();
  pool.post(needs_trace);

  EXPECT_TRUE(shows("completed_tasks_total", {{"outcome", "error"}}, 1));
  EXPECT_TRUE(shows("completed_tasks_total", {{"outcome", "ok"}}, 3));
  EXPECT_EQ(read("thread_local_leaks_total", session), 0);
}

TEST_F(LeakMetrics, IncludeWhatAHookLeavesAndNotWhatItCleans) {
  const auto watch = watch_thread_local("session", has_session, close_session);
  const auto close_after_success = [](const TaskInfo& task) {
    if (!task.failed) close_session();
  };
  Executor pool(name, {.before_task = [](const TaskInfo&) { session_bytes = 1; },
                       .after_task = close_after_success});

  for (int i = 0; i < 5; ++i) pool.post([] {});
  pool.post(this_task::mark_failed);

  EXPECT_TRUE(shows("completed_tasks_total", 6));
  EXPECT_TRUE(shows("thread_local_leaks_total", session, 1));
}

TEST(TakeoutLeak, IsTracedToAMerchantAndHoldsNoMemoryOnceCleared) {
  const RunningAgent agent;
  ChildProcess takeout({built("takeout"), "--scenario", "leak", "--clear-leaks"},
                       agent.client_environment("takeout"));

  ASSERT_TRUE(eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return agent.scrape().sum("threadpool_tag_thread_local_leaks_total",
                              {{"tag", "noodle-house"}}) > 0;
  }));

  const Scrape scrape = agent.scrape();
  const Labels payment = {{"name", "payment_session"}};
  EXPECT_GT(scrape.sum("threadpool_thread_local_leaks_total", payment), 0);
  EXPECT_EQ(scrape.sum("threadpool_thread_local_retained_bytes", payment), 0);
  EXPECT_TRUE(takeout.stop(SIGTERM).ok());
}

}  // namespace
}  // namespace poolwatch::test
