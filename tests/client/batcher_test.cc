#include <numeric>
#include <thread>

#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

using Numbers = std::vector<int>;

TEST(Batcher, HandsOverFullBatchesAtOnceAndTheRestWhenItEnds) {
  Log<Numbers> batches;
  Executor pool("batches", {.max_threads = 1});
  {
    Batcher<int> batcher(pool, {.max_items = 3, .max_delay = 1h},
                         [&](Numbers batch) { batches.add(std::move(batch)); });
    for (int i = 1; i <= 7; ++i) batcher.add(i);
    pool.wait_idle();
    EXPECT_THAT(batches.entries(), ElementsAre(Numbers{1, 2, 3}, Numbers{4, 5, 6}));
  }
  pool.wait_idle();
  EXPECT_EQ(batches.entries().back(), Numbers{7});
}

TEST(Batcher, HandsOverWhatCameWithinTheDelay) {
  Log<std::chrono::steady_clock::time_point> handled;
  Executor pool("delayed");
  Batcher<std::unique_ptr<int>> batcher(
      pool, {.max_delay = 20ms}, [&](auto&&) { handled.add(std::chrono::steady_clock::now()); });
  for (std::size_t round = 1; round <= 2; ++round) {
    const auto added = std::chrono::steady_clock::now();
    batcher.add(nullptr);
    ASSERT_TRUE(eventually([&] { return handled.entries().size() == round; }));
    EXPECT_GE(handled.entries().back() - added, 20ms);
  }
}

TEST(Batcher, ARefusedBatchGivesItsItemsBackOrReachesTheErrorHandler) {
  Log<std::string> errors;
  Log<Numbers> refused;
  Executor pool("refusing", {.on_error = errors_to(errors)});
  pool.shutdown();
  Batcher<int>(
      pool, {}, [](auto&&) {},
      [&](Numbers items, const Rejected&) { refused.add(std::move(items)); })
      .add(1);
  Batcher<int>(pool, {}, [](auto&&) {}).add(2);
  EXPECT_THAT(refused.entries(), ElementsAre(Numbers{1}));
  EXPECT_THAT(errors.entries(), ElementsAre(HasSubstr("(shutdown)")));
  EXPECT_THROW(Batcher<int>(pool, {.max_items = 0}, [](auto&&) {}), std::invalid_argument);
}

TEST(Batcher, ADueBatchStaysOpenWhileThePoolIsFull) {
  Log<Numbers> batches;
  Executor pool("full", {.max_threads = 1, .queue_capacity = 0});
  Batcher<int> batcher(pool, {.max_delay = 1ms},
                       [&](Numbers batch) { batches.add(std::move(batch)); });
  Gate gate;
  gate.occupy(pool);
  batcher.add(1);
  std::this_thread::sleep_for(20ms);
  batcher.add(2);
  gate.open();
  ASSERT_TRUE(eventually([&] { return !batches.entries().empty(); }));
  EXPECT_THAT(batches.entries(), ElementsAre(Numbers{1, 2}));
}

TEST(Batcher, ADueBatchIsNotRejectedWhenARivalTakesTheRoomOrTheTurnThatItSaw) {
  for (const ExecutorOptions& options : {ExecutorOptions{.max_threads = 1, .queue_capacity = 1},
                                         ExecutorOptions{.rate_limit = 20'000}}) {
    std::atomic<int> handled{0};
    std::atomic<int> rejected{0};
    Executor pool("contested", options);
    Batcher<int> batcher(
        pool, {.max_delay = 0ms}, [&](auto&&) { ++handled; }, [&](auto&&...) { ++rejected; });
    const std::jthread rival([&pool](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (!pool.try_post([] {})) std::this_thread::yield();
      }
    });
    const auto end = std::chrono::steady_clock::now() + 1s;
    for (int added = 0; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(50us)) {
      if (handled + rejected < added) continue;
      batcher.add(added++);
    }
    EXPECT_EQ(rejected, 0) << "of " << handled + rejected;
  }
}

TEST(Batcher, AFullBlockingPoolTakesOneDueBatchAtATime) {
  Executor pool("kept-full", {.max_threads = 1, .queue_capacity = 0, .when_full = WhenFull::block});
  Batcher<int> batcher(pool, {.max_delay = 1ms}, [](auto&&) {});
  Gate gate;
  gate.occupy(pool);
  batcher.add(1);
  ASSERT_TRUE(eventually([&] { return pool.stats().submitted == 2; }));
  batcher.add(2);
  std::this_thread::sleep_for(20ms);
  EXPECT_EQ(pool.stats().submitted, 2);
  gate.open();
  EXPECT_TRUE(eventually([&] { return pool.stats().completed == 3; }));
}

TEST(Batcher, KeepsEachProducersOrderUnderBackPressure) {
  std::vector<Numbers> seen(3);
  Executor pool("pressed", {.max_threads = 1, .queue_capacity = 2, .when_full = WhenFull::block});
  {
    Batcher<std::pair<int, int>> batcher(pool, {.max_items = 7, .max_delay = 20us},
                                         [&](const auto& batch) {
                                           EXPECT_LE(batch.size(), 7);
                                           for (const auto& [producer, number] : batch)
                                             seen[producer].push_back(number);
                                         });
    std::vector<std::jthread> producers(seen.size());
    for (int producer = 0; producer < 3; ++producer) {
      producers[producer] = std::jthread([&, producer] {
        for (int i = 0; i < 5000; ++i) batcher.add({producer, i});
      });
    }
  }
  pool.wait_idle();
  Numbers expected(5000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_THAT(seen, ::testing::Each(expected));
}

TEST(Batcher, ThePoolsOwnTasksGetItsBackPressure) {
  std::atomic<int> added{0};
  Executor pool("own-adders",
                {.core_threads = 3, .queue_capacity = 2, .when_full = WhenFull::block});
  Gate handlers;
  Batcher<int> batcher(pool, {.max_items = 10, .max_delay = 1h},
                       [hang = handlers.task()](auto&&) { hang(); });
  Gate start;
  for (int i = 0; i < 2; ++i) {
    pool.post([&, wait = start.task()] {
      for (wait(); added < 1000; ++added) batcher.add(1);
    });
  }
  ASSERT_TRUE(start.holds(2));
  start.open();
  // One batch hangs, two are queued, and each adder is held with one more.
  EXPECT_TRUE(eventually([&] { return pool.stats().submitted == 2 + 5; }));
  EXPECT_LT(added, 50);
  handlers.open();
  pool.wait_idle();
}

}  // namespace
}  // namespace poolwatch::test
