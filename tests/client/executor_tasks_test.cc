#include <pthread.h>

#include <array>
#include <functional>
#include <numeric>
#include <span>

#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

TEST(ExecutorTasks, RunsMoveOnlyTasksAndReturnsAnyKindOfResult) {
  Executor pool("results");
  int target = 0;
  EXPECT_EQ(pool.submit([value = std::make_unique<int>(42)] { return *value; }).get(), 42);
  EXPECT_EQ(*pool.submit([] { return std::make_unique<int>(7); }).get(), 7);
  EXPECT_EQ(&pool.submit([&]() -> int& { return target; }).get(), &target);
  EXPECT_EQ(pool.submit(std::bind(std::plus<>(), 1, 2)).get(), 3);
  pool.submit([&] { target = 5; }).get();
  EXPECT_EQ(target, 5);
}

template <std::size_t kBytes>
void expect_capture_intact(Executor& pool) {
  std::array<unsigned char, kBytes> bytes{};
  std::iota(bytes.begin(), bytes.end(), 1);
  static std::array<unsigned char, kBytes> seen;
  pool.post([bytes] { seen = bytes; });
  pool.wait_idle();
  EXPECT_EQ(seen, bytes) << kBytes;
  EXPECT_EQ(pool.submit([bytes] { return bytes; }).get(), bytes) << kBytes;
}

TEST(ExecutorTasks, CarriesCapturesOfEverySizeAndAlignment) {
  Executor pool("captures");
  expect_capture_intact<1>(pool);
  expect_capture_intact<32>(pool);
  expect_capture_intact<33>(pool);
  expect_capture_intact<256>(pool);
  expect_capture_intact<257>(pool);
  struct alignas(128) Wide {
    char byte;
  };
  EXPECT_EQ(
      pool.submit([wide = Wide{}] { return reinterpret_cast<std::uintptr_t>(&wide) % 128; }).get(),
      0);
}

TEST(ExecutorTasks, StartsTasksInOrderHoweverDeepTheQueue) {
  Executor pool("order", {.max_threads = 1});
  Gate gate;
  gate.occupy(pool);
  std::vector<int> order;
  for (int i = 0; i < 9000; ++i) pool.post([&order, i] { order.push_back(i); });
  EXPECT_EQ(pool.stats().queued, 9000);
  gate.open();
  pool.wait_idle();
  EXPECT_EQ(order.size(), 9000);
  EXPECT_TRUE(std::is_sorted(order.begin(), order.end()));
}

TEST(ExecutorTasks, AnExceptionGoesToTheFutureOrElseToTheErrorHandler) {
  Log<std::string> errors;
  Executor pool("throwing", {.on_error = errors_to(errors)});
  auto future = pool.submit([] { throw std::runtime_error("for the future"); });
  pool.post([] { throw std::runtime_error("for the handler"); });
  pool.wait_idle();
  EXPECT_THAT([&] { future.get(); }, ThrowsMessage<std::runtime_error>("for the future"));
  EXPECT_THAT(errors.entries(), ElementsAre("for the handler"));
  EXPECT_EQ(pool.stats().failed, 2);
}

TEST(ExecutorTasks, WithoutAHandlerErrorsReachStderrAsFewPlainLines) {
  Executor pool("noisy");
  ::testing::internal::CaptureStderr();
  for (int i = 0; i < 1000; ++i) pool.post([] { throw std::runtime_error("bad\x1b[2J\nnews"); });
  pool.wait_idle();
  const std::string printed = ::testing::internal::GetCapturedStderr();
  EXPECT_THAT(printed, HasSubstr("poolwatch: noisy: bad?[2J?news\n"));
  EXPECT_LT(std::count(printed.begin(), printed.end(), '\n'), 200);
}

TEST(ExecutorTasks, MarkFailedCountsOnlyThatTaskAndKeepsItsResult) {
  Executor pool("status", {.max_threads = 1});
  EXPECT_EQ(pool.submit([] { return this_task::mark_failed(), 1; }).get(), 1);
  pool.submit([] {}).get();
  this_task::mark_failed();
  EXPECT_EQ(pool.stats().failed, 1);
  EXPECT_EQ(pool.stats().completed, 2);
}

TEST(ExecutorTasks, AReadyFutureMeansCapturesGoneAndTaskCounted) {
  Executor pool("settled", {.max_threads = 2});
  for (std::uint64_t i = 1; i <= 2000; ++i) {
    const auto held = std::make_shared<int>();
    pool.submit([held] {}).get();
    ASSERT_EQ(held.use_count(), 1);
    const Stats stats = pool.stats();
    ASSERT_EQ(stats.completed, i);
    ASSERT_EQ(stats.active, 0);
  }
}

TEST(ExecutorTasks, AnIdlePoolHasFulfilledEveryFuture) {
  Executor pool("fulfilled", {.max_threads = 2});
  for (int i = 0; i < 2000; ++i) {
    auto future = pool.submit([] {});
    pool.wait_idle();
    ASSERT_EQ(future.wait_for(0s), std::future_status::ready);
  }
}

TEST(ExecutorTasks, TryPostReportsACallableThatCannotBeCopied) {
  struct Fragile {
    Fragile() = default;
    Fragile(const Fragile& /*other*/) { throw std::runtime_error("no copy"); }
    void operator()() const {}
  } const task;
  Log<std::string> errors;
  Executor pool("fragile", {.on_error = errors_to(errors)});
  EXPECT_FALSE(pool.try_post(task));
  EXPECT_THAT(errors.entries(), ElementsAre("no copy"));
  EXPECT_EQ(pool.stats().rejected, 1);
  EXPECT_EQ(pool.stats().submitted, 1);
}

TEST(ExecutorTasks, HooksSeeEachTaskAlsoOneThatThrows) {
  Log<std::string> log;
  const auto hook = [&](const char* when) {
    return [&log, when](const TaskInfo& task) {
      log.add(when + std::string(task.pool) + " " + std::string(task.tag) +
              (task.failed ? " failed" : "") + (task.ran >= 5ms ? " ran" : ""));
    };
  };
  Executor pool("hooked", {.before_task = hook("before "), .after_task = hook("after ")});
  auto future = pool.submit({.tag = "m1"}, [] {
    std::this_thread::sleep_for(6ms);
    throw std::runtime_error(std::string(this_task::tag()));
  });
  future.wait();
  EXPECT_THAT(log.entries(), ElementsAre("before hooked m1", "after hooked m1 failed ran"));
}

TEST(ExecutorTasks, HigherPrioritiesGoFirstAndEachKeepsItsOrder) {
  Log<int> log;
  Executor pool("priorities", {.max_threads = 1});
  Gate gate;
  gate.occupy(pool);
  for (const int i : {0, 1}) {
    pool.post({.priority = Priority::low}, log.adder(30 + i));
    pool.post(log.adder(20 + i));
    pool.post({.priority = Priority::high}, log.adder(10 + i));
  }
  gate.open();
  pool.wait_idle();
  EXPECT_THAT(log.entries(), ElementsAre(10, 11, 20, 21, 30, 31));
}

TEST(ExecutorTasks, EndlessHighPriorityWorkStarvesNobody) {
  std::atomic<int> lower_done{0};
  std::atomic<int> high_runs{0};
  std::function<void()> again;
  Executor pool("starving", {.max_threads = 1});
  Gate gate;
  gate.occupy(pool);
  for (const Priority priority : {Priority::low, Priority::normal}) {
    for (int i = 0; i < 10; ++i) pool.post({.priority = priority}, [&] { ++lower_done; });
  }
  again = [&] {
    if (lower_done < 20 && ++high_runs < 10'000) pool.post({.priority = Priority::high}, again);
  };
  pool.post({.priority = Priority::high}, again);
  gate.open();
  pool.wait_idle();
  EXPECT_GE(high_runs, 10 * 14);
  EXPECT_LE(high_runs, 10 * 17);
}

TEST(ExecutorTasks, BulkPostKeepsOrderAndCountsWhatDidNotFit) {
  Log<int> log;
  Executor pool("bulk", {.max_threads = 1, .queue_capacity = 70});
  Gate gate;
  gate.occupy(pool);
  std::vector<std::function<void()>> tasks;
  tasks.reserve(200);
  for (int i = 0; i < 200; ++i) tasks.emplace_back(log.adder(i));
  EXPECT_EQ(pool.post_bulk(std::span(tasks).first(40)), 40);
  EXPECT_EQ(pool.post_bulk({.tag = "rest"}, std::span(tasks).subspan(40)), 30);
  EXPECT_TRUE(tasks[0]) << "a view's tasks are copied";
  gate.open();
  pool.wait_idle();
  std::vector<int> expected(70);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(log.entries(), expected);
  EXPECT_EQ(pool.stats().submitted, 201);
  EXPECT_EQ(pool.stats().rejected, 130);
}

TEST(ExecutorTasks, BulkPostTakesMoveOnlyTasksAndWakesEveryWorker) {
  Executor pool("bulk-wake", {.core_threads = 4});
  const Gate gate;
  std::vector<std::packaged_task<void()>> tasks;
  tasks.reserve(4);
  for (int i = 0; i < 4; ++i) tasks.emplace_back(gate.task());
  EXPECT_EQ(pool.post_bulk(std::move(tasks)), 4);
  EXPECT_TRUE(gate.holds(4));
}

TEST(ExecutorTasks, ATaskThatExitsItsThreadFailsAndThePoolCarriesOn) {
  Executor pool("exiting", {.max_threads = 1});
  auto exited = pool.submit([] { ::pthread_exit(nullptr); });
  auto later = pool.submit([] { return 1; });
  EXPECT_EQ(later.get(), 1);
  pool.shutdown();
  EXPECT_THAT([&] { exited.get(); }, ThrowsMessage<std::runtime_error>(HasSubstr("exited")));
}

TEST(ExecutorTasks, AnAbandonedResultWithASlowDestructorHoldsUpNoOtherTask) {
  Executor pool("abandoned", {.core_threads = 2});
  Gate start;
  Gate destructor;
  static_cast<void>(pool.submit([wait = start.task(), hang = destructor.task()] {
    wait();
    return std::shared_ptr<void>(nullptr, [hang](void*) { hang(); });
  }));
  start.open();
  ASSERT_TRUE(destructor.holds(1));
  EXPECT_EQ(pool.submit([] {}).wait_for(30s), std::future_status::ready);
}

}  // namespace
}  // namespace poolwatch::test
