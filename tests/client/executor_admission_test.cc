#include <sys/resource.h>

#include <thread>

#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

TEST(ExecutorAdmission, TakesExactlyItsThreadsPlusItsCapacityEvenInABurst) {
  for (const int capacity : {0, 1, 5}) {
    for (const int threshold : {0, 3, 100}) {
      Executor pool("exact", {.core_threads = 1,
                              .max_threads = 4,
                              .queue_capacity = capacity,
                              .grow_threshold = threshold});
      const Gate gate;
      int taken = 0;
      for (int i = 0; i < 50; ++i) taken += pool.try_post(gate.task()) ? 1 : 0;
      EXPECT_EQ(taken, 4 + capacity);
      ASSERT_TRUE(gate.holds(4));
      EXPECT_EQ(pool.stats().queued, capacity);
      EXPECT_THAT([&] { pool.post([] {}); },
                  ThrowsMessage<Rejected>(HasSubstr("exact: task rejected (queue_full)")));
    }
  }
}

TEST(ExecutorAdmission, ALoneCallerOnAHandOffPoolIsNeverRejected) {
  Executor pool("hand-off", {.max_threads = 1, .queue_capacity = 0});
  for (int i = 0; i < 100'000; ++i) ASSERT_EQ(pool.submit([i] { return i; }).get(), i);
  for (int i = 0; i < 10'000; ++i)
    ASSERT_EQ(pool.submit([] { return std::string("text"); }).get(), "text");
  EXPECT_EQ(pool.stats().rejected, 0);
}

TEST(ExecutorAdmission, LoweringCapacityDropsNothingAndAdmitsOnlyBelowIt) {
  Executor pool("lowered", {.max_threads = 1});
  Gate first;
  Gate second;
  Gate third;
  first.occupy(pool);
  for (int i = 0; i < 89; ++i) pool.post([] {});
  pool.post(second.task());
  pool.post(third.task());
  for (int i = 0; i < 9; ++i) pool.post([] {});
  pool.reconfigure({.queue_capacity = 10});
  EXPECT_EQ(pool.stats().queued, 100);
  EXPECT_FALSE(pool.try_post([] {}));
  first.open();
  ASSERT_TRUE(second.holds(1));
  EXPECT_FALSE(pool.try_post([] {})) << "10 wait";
  second.open();
  ASSERT_TRUE(third.holds(1));
  EXPECT_TRUE(pool.try_post([] {})) << "9 wait";
  third.open();
  pool.wait_idle();
  EXPECT_EQ(pool.stats().completed, 102);
}

TEST(ExecutorAdmission, CallerRunsCountsAsRejectedAndLeavesTheCallersStateAlone) {
  static thread_local int session = 0;
  const auto watch =
      watch_thread_local("session", [] { return session != 0; }, [] { session = 0; });
  const TaskLocal<int> local;
  Executor pool("inline",
                {.max_threads = 1, .queue_capacity = 0, .when_full = WhenFull::caller_runs});
  Executor outer("inline-outer");
  Gate gate;
  gate.occupy(pool);
  outer
      .submit([&] {
        session = 7;
        local.set(1);
        auto future = pool.submit([&] {
          this_task::mark_failed();
          EXPECT_FALSE(local);
          local.set(2);
          return std::this_thread::get_id();
        });
        EXPECT_EQ(future.get(), std::this_thread::get_id());
        EXPECT_EQ(session, 7);
        EXPECT_EQ(*local, 1);
      })
      .get();
  EXPECT_FALSE(pool.try_post([] { ADD_FAILURE() << "try_post ran inline"; }));
  EXPECT_EQ(pool.stats().rejected, 2);
  EXPECT_EQ(pool.stats().completed, 0);
  EXPECT_EQ(outer.stats().failed, 0);
}

TEST(ExecutorAdmission, BlockLosesNothingAndNeverExceedsCapacity) {
  Executor pool("blocking", {.max_threads = 2, .queue_capacity = 3, .when_full = WhenFull::block});
  std::vector<std::jthread> producers(6);
  for (auto& producer : producers) {
    producer = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) {
        pool.post([] {});
        if (i % 100 == 0) {
          EXPECT_LE(pool.stats().queued, 3);
        }
      }
    });
  }
  producers.clear();
  pool.wait_idle();
  EXPECT_EQ(pool.stats().completed, 12'000);
}

TEST(ExecutorAdmission, ABlockedSubmitterIsReleasedByRoomDeadlineOrShutdown) {
  Executor pool("released", {.max_threads = 1, .queue_capacity = 0, .when_full = WhenFull::block});
  Gate gate;
  gate.occupy(pool);
  EXPECT_FALSE(pool.try_post([] {}));
  const auto deadline = std::chrono::steady_clock::now() + 10ms;
  EXPECT_EQ(rejection_of([&] { pool.post({.deadline = deadline}, [] {}); }), RejectReason::expired);

  const auto post_elsewhere = [&] {
    const std::uint64_t before = pool.stats().submitted;
    auto outcome = std::async(
        [&] { return rejection_of([&] { pool.post({.on_rejected = [](auto&) {}}, [] {}); }); });
    EXPECT_TRUE(eventually([&] { return pool.stats().submitted > before; }));
    return outcome;
  };
  auto first = post_elsewhere();
  pool.reconfigure({.queue_capacity = 1});
  EXPECT_EQ(first.get(), std::nullopt);
  auto second = post_elsewhere();
  pool.shutdown(0s);
  EXPECT_EQ(second.get(), RejectReason::shutdown);
}

TEST(ExecutorAdmission, WhoeverWaitsForAPoolWithoutALimitSleeps) {
  Executor pool("slept-on", {.max_threads = 1, .queue_capacity = 0, .when_full = WhenFull::block});
  const auto expect_to_sleep = [&pool](auto wait) {
    const auto used = [] {
      rusage usage{};
      ::getrusage(RUSAGE_THREAD, &usage);
      return std::pair(
          usage.ru_nvcsw,
          std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
              std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec));
    };
    pool.post([] { std::this_thread::sleep_for(300ms); });
    const auto before = used();
    wait();
    EXPECT_LT(used().first - before.first, 20);
    EXPECT_LT(used().second - before.second, 30ms);
  };
  expect_to_sleep([&] { pool.post([] {}); });
  expect_to_sleep([&] { pool.wait_idle(); });
}

TEST(ExecutorAdmission, TasksThatBlockOnTheirOwnPoolNeitherDeadlockNorLoseWork) {
  for (const int threads : {1, 3}) {
    Executor pool("own",
                  {.core_threads = threads, .queue_capacity = 2, .when_full = WhenFull::block});
    for (int i = 0; i < 20; ++i) {
      pool.post([&] {
        for (int j = 0; j < 50; ++j) pool.post([] {});
      });
    }
    pool.wait_idle();
    EXPECT_EQ(pool.stats().completed, 20 * 51);
  }
}

TEST(ExecutorAdmission, AnEvictedTaskTellsItsFutureItsCallbackOrTheErrorHandler) {
  Log<std::string> errors;
  Log<RejectReason> told;
  Executor pool("evicting", {.max_threads = 1,
                             .queue_capacity = 1,
                             .when_full = WhenFull::drop_oldest,
                             .on_error = errors_to(errors)});
  Gate gate;
  gate.occupy(pool);
  auto future = pool.submit([] {});
  pool.post({.on_rejected = [&](const Rejected& rejected) { told.add(rejected.reason()); }}, [] {});
  pool.post([] {});
  auto last = pool.submit([] { return 1; });
  EXPECT_EQ(rejection_in(future), RejectReason::evicted);
  EXPECT_THAT(told.entries(), ElementsAre(RejectReason::evicted));
  EXPECT_THAT(errors.entries(), ElementsAre(HasSubstr("evicting: task rejected (evicted)")));
  gate.open();
  EXPECT_EQ(last.get(), 1);
}

TEST(ExecutorAdmission, DropOldestEvictsTheLowestPriorityAndNeverAHigherOne) {
  Executor pool("ranked",
                {.max_threads = 1, .queue_capacity = 2, .when_full = WhenFull::drop_oldest});
  Gate gate;
  gate.occupy(pool);
  auto high = pool.submit({.priority = Priority::high}, [] {});
  auto low = pool.submit({.priority = Priority::low}, [] {});
  auto normal = pool.submit([] {});
  EXPECT_EQ(rejection_in(low), RejectReason::evicted);
  EXPECT_FALSE(pool.try_post({.priority = Priority::low}, [] {}));
  gate.open();
  EXPECT_EQ(rejection_in(high), std::nullopt);
  EXPECT_EQ(rejection_in(normal), std::nullopt);
}

TEST(ExecutorAdmission, TasksExpireThoughEveryWorkerHangs) {
  Executor pool("expiring", {.max_threads = 1});
  Gate gate;
  gate.occupy(pool);
  auto by_deadline = pool.submit({.deadline = std::chrono::steady_clock::now() + 20ms}, [] {});
  EXPECT_EQ(rejection_in(by_deadline), RejectReason::expired);

  auto queued_before = pool.submit([] {});
  pool.reconfigure({.queue_timeout = 20ms});
  EXPECT_EQ(rejection_in(queued_before), RejectReason::expired);
  std::this_thread::sleep_for(30ms);  // The pool stops looking, and must start again.
  auto queued_after = pool.submit([] {});
  EXPECT_EQ(rejection_in(queued_after), RejectReason::expired);
}

TEST(ExecutorAdmission, ATaskPastItsDeadlineIsNeverStartedWhereverItWaits) {
  Executor pool("late", {.max_threads = 1});
  Gate gate;
  gate.occupy(pool);
  auto patient = pool.submit({.deadline = std::chrono::steady_clock::now() + 1h}, [] {});
  auto late = pool.submit({.deadline = std::chrono::steady_clock::now()}, [] {});
  gate.open();
  EXPECT_EQ(rejection_in(patient), std::nullopt);
  EXPECT_EQ(rejection_in(late), RejectReason::expired);
}

TEST(ExecutorAdmission, ACapturesDestructorMayUseThePool) {
  struct AsksOnDestruction {
    AsksOnDestruction(const AsksOnDestruction&) noexcept = default;
    explicit AsksOnDestruction(Executor* of) : pool(of) {}
    ~AsksOnDestruction() { static_cast<void>(pool->stats()); }
    void operator()() const {}
    Executor* pool;
  };
  Executor pool("reentrant", {.max_threads = 1,
                              .queue_capacity = 1,
                              .when_full = WhenFull::drop_oldest,
                              .on_error = [](auto&&) {}});
  Gate gate;
  gate.occupy(pool);
  for (int i = 0; i < 3; ++i) pool.post(AsksOnDestruction(&pool));
  gate.open();
  pool.wait_idle();
  EXPECT_EQ(pool.stats().rejected, 2);
}

TEST(ExecutorAdmission, AnEvictedTaskThatPostsItselfAgainEvictsNoOther) {
  std::vector<bool> retaken;
  Executor pool("retrying",
                {.max_threads = 1, .queue_capacity = 1, .when_full = WhenFull::drop_oldest});
  Gate gate;
  gate.occupy(pool);
  TaskOptions retrying;
  retrying.on_rejected = [&](const Rejected&) {
    retaken.push_back(pool.try_post(retrying, [] {}));
  };
  pool.post(retrying, [] {});
  pool.post(retrying, [] {});
  EXPECT_THAT(retaken, ElementsAre(false));
}

TEST(ExecutorAdmission, ASlowRejectionCallbackHoldsUpNoOtherPoolsExpiry) {
  Executor slow("slow-callback", {.max_threads = 1});
  Executor other("other-expiry", {.max_threads = 1});
  Gate workers;
  Gate callback;
  workers.occupy(slow);
  workers.occupy(other);
  const auto now = std::chrono::steady_clock::now();
  slow.post({.deadline = now, .on_rejected = [hang = callback.task()](auto&) { hang(); }}, [] {});
  ASSERT_TRUE(callback.holds(1));
  EXPECT_EQ(other.submit({.deadline = now}, [] {}).wait_for(30s), std::future_status::ready);
}

}  // namespace
}  // namespace poolwatch::test
