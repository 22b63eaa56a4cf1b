#include "tests/client/task_fixtures.h"
#include "tests/support/detached.h"

namespace poolwatch::test {
namespace {

Detached hop(Executor& pool, Log<std::string>& log) {
  try {
    auto onto_pool = pool.schedule({.tag = std::string("a tag that is gone by now")});
    co_await onto_pool;
    log.add(pool.running_in_this_thread() ? std::string(this_task::tag()) : "elsewhere");
  } catch (const Rejected& rejected) {
    log.add(std::string(to_string(rejected.reason())));
  }
}

TEST(Schedule, ResumesOnThePoolOrWithTheRejection) {
  Log<std::string> log;
  Executor pool("hops", {.max_threads = 1, .queue_capacity = 1});
  hop(pool, log).start();
  pool.wait_idle();
  Gate gate;
  gate.occupy(pool);
  hop(pool, log).start();
  hop(pool, log).start();
  pool.shutdown(0s);
  EXPECT_THAT(log.entries(), ElementsAre("a tag that is gone by now", "queue_full", "shutdown"));
}

Detached hop_often(Executor& pool, int& hops) {
  for (; hops < 200'000; ++hops) co_await pool.schedule();
}

TEST(Schedule, ALoopOnAFullCallerRunsPoolDoesNotGrowTheStack) {
  Executor pool("inline-hops",
                {.max_threads = 1, .queue_capacity = 0, .when_full = WhenFull::caller_runs});
  Gate gate;
  gate.occupy(pool);
  int hops = 0;
  hop_often(pool, hops).start();
  EXPECT_EQ(hops, 200'000);
  EXPECT_EQ(pool.stats().rejected, 200'000);
}

}  // namespace
}  // namespace poolwatch::test
