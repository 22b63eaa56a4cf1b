#include <functional>
#include <thread>

#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

TEST(Probe, AWrappedTaskIsQueuedThenActiveThenCompleted) {
  Probe probe("wrapped");
  auto task = probe.wrap([&, base = std::make_unique<int>(40)](int more) {
    EXPECT_EQ(probe.stats().queued, 0);
    EXPECT_EQ(probe.stats().active, 1);
    return *base + more;
  });
  EXPECT_EQ(probe.stats().queued, 1);
  EXPECT_EQ(std::async(std::move(task), 2).get(), 42);
  EXPECT_EQ(probe.stats().active, 0);
  EXPECT_EQ(probe.stats().completed, 1);
  EXPECT_EQ(probe.stats().submitted, 1);
}

TEST(Probe, AnExceptionPassesThroughAndCountsAsAFailure) {
  Probe probe("failing");
  EXPECT_THROW(probe.wrap([] { throw std::runtime_error("no"); })(), std::runtime_error);
  const auto throw_in_scope = [&] {
    const auto scope = probe.enter();
    throw std::runtime_error("no");
  };
  EXPECT_THROW(throw_in_scope(), std::runtime_error);
  probe.wrap(this_task::mark_failed)();
  static_cast<void>(probe.enter());
  EXPECT_EQ(probe.stats().failed, 3);
  EXPECT_EQ(probe.stats().completed, 4);
  EXPECT_EQ(probe.stats().submitted, 4);
}

TEST(Probe, ATaskDestroyedUnrunIsRejectedSoTheQueueCannotDrift) {
  Probe probe("dropping");
  static_cast<void>(probe.wrap({.tag = "t"}, [] {}));
  probe.report_rejected();
  const Stats stats = probe.stats();
  EXPECT_EQ(stats.queued, 0);
  EXPECT_EQ(stats.rejected, 2);
  EXPECT_EQ(stats.submitted, 2);
}

TEST(Probe, CopiesAreOneTask) {
  Probe probe("copies");
  std::atomic<int> runs{0};
  {
    const std::function<void()> original = probe.wrap({.tag = "t"}, [&] { ++runs; });
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) thread = std::jthread([&] { std::function<void()>{original}(); });
  }
  EXPECT_EQ(runs, 4);
  EXPECT_EQ(probe.stats().completed, 1);

  std::vector<std::function<void()>> unrun(3, probe.wrap([] {}));
  unrun.resize(1);
  EXPECT_EQ(probe.stats().queued, 1);
  unrun.clear();
  EXPECT_EQ(probe.stats().rejected, 1);
  EXPECT_EQ(probe.stats().submitted, 2);
}

TEST(Probe, ATaskInsideAnotherIsCountedButTakesNoSecondThread) {
  Probe probe("nested");
  probe.wrap({.tag = "outer"}, [&] {
    probe.wrap([&] {
      EXPECT_EQ(probe.stats().active, 1);
      this_task::mark_failed();
    })();
    EXPECT_EQ(probe.stats().active, 1);
    EXPECT_EQ(this_task::tag(), "outer");
  })();
  EXPECT_EQ(probe.stats().completed, 2);
  EXPECT_EQ(probe.stats().failed, 1);
}

TEST(Probe, ComesAndGoesOnABusyPoolWhoseTasksOutliveIt) {
  std::atomic<int> ran{0};
  Executor pool("probed", {.core_threads = 3, .when_full = WhenFull::block});
  for (int round = 0; round < 200; ++round) {
    Probe probe("transient");
    for (int i = 0; i < 50; ++i) pool.post(probe.wrap({.tag = "t"}, [&] { ++ran; }));
  }
  pool.wait_idle();
  EXPECT_EQ(ran, 10'000);
}

TEST(Probe, CountsSurviveTheThreadsThatMadeThem) {
  Probe probe("short-threads");
  for (int i = 0; i < 100; ++i) std::thread([&] { std::thread(probe.wrap([] {})).join(); }).join();
  EXPECT_EQ(probe.stats().completed, 100);
  EXPECT_EQ(probe.stats().submitted, 100);
  EXPECT_EQ(probe.stats().queued, 0);
}

TEST(Probe, ASizeIsInEffectOnlyOnceTheCallbackHasTakenIt) {
  std::vector<std::int64_t> sizes;
  Probe probe("resizable", {.max_threads = 4,
                            .resize =
                                [&](const Settings& wanted) {
                                  if (wanted.max_threads > 10) throw std::runtime_error("too many");
                                  sizes.push_back(*wanted.max_threads);
                                },
                            .count_threads = [] { return 3; }});
  probe.reconfigure({.max_threads = 8});
  probe.reconfigure({.stuck_after = 1s});
  EXPECT_THROW(probe.reconfigure({.max_threads = 11}), std::runtime_error);
  EXPECT_THROW(probe.reconfigure({.keep_alive = 1s}), std::invalid_argument);
  EXPECT_THAT(sizes, ElementsAre(8));
  EXPECT_EQ(probe.settings().max_threads, 8);
  EXPECT_EQ(probe.settings().queue_capacity, std::nullopt);
  EXPECT_EQ(probe.stats().threads, 3);
}

}  // namespace
}  // namespace poolwatch::test
