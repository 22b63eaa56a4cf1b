#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "client/src/executor/pool.h"
#include "client/src/system/usable_cpus.h"
#include "client/src/tuning/settings_values.h"
#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

TEST(ExecutorThreads, DefaultsFollowTheCpusAndEachOther) {
  const auto sizes = [](const ExecutorOptions& options) {
    const Settings settings = Executor("defaults", options).settings();
    return std::pair(*settings.core_threads, *settings.max_threads);
  };
  const std::int64_t cpus = internal::usable_cpus();
  EXPECT_EQ(sizes({}), std::pair(cpus, cpus));
  EXPECT_EQ(sizes({.max_threads = 1}), std::pair(1L, 1L));
  EXPECT_EQ(sizes({.max_threads = 5000}), std::pair(cpus, 5000L));
  EXPECT_EQ(sizes({.core_threads = 50}), std::pair(50L, 50L));
  EXPECT_EQ(sizes({.core_threads = 0}), std::pair(0L, 1L));
}

TEST(ExecutorThreads, BadOptionsNameThePoolAndTheCause) {
  const auto expect_refused = [](const std::string& name, const ExecutorOptions& options,
                                 const char* cause) {
    EXPECT_THAT([&] { Executor(name, options); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  };
  expect_refused("p", {.core_threads = 8, .max_threads = 4},
                 "p: core_threads 8 is above max_threads 4");
  expect_refused("p", {.max_threads = 0}, "p: max_threads 0 is below the minimum of 1");
  expect_refused("p", {.queue_capacity = -1}, "p: queue_capacity -1 is negative");
  expect_refused("p", {.keep_alive = -1s}, "p: keep_alive -1s is negative");
  expect_refused("p", {.max_threads = 9, .bounds = {.max_threads = 8}},
                 "p: max_threads 9 is above the application's bound of 8");
  expect_refused("p", {.bounds = {.max_threads = 0}}, "p: bounds.max_threads 0");
  expect_refused("p", {.nice = 20}, "p: nice 20");
  expect_refused("p", {.stack_size = 100}, "p: stack_size 100");
  expect_refused("p", {.max_tags = 201}, "p: max_tags 201");
  expect_refused("", {}, "needs a name");
  expect_refused(std::string(129, 'x'), {}, "at most 128 bytes");
  EXPECT_EQ(Executor("p").name(), "p") << "a refused pool must not keep its name";
}

TEST(ExecutorThreads, StartOnDemandAndOnlyAsManyAsNeeded) {
  Executor pool("demand", {.core_threads = 8});
  EXPECT_EQ(pool.stats().threads, 0);
  for (int i = 0; i < 100; ++i) pool.submit([] {}).get();
  EXPECT_EQ(pool.stats().threads, 1);
}

TEST(ExecutorThreads, GrowOnlyPastTheThreshold) {
  Executor pool("threshold", {.core_threads = 1, .max_threads = 3, .grow_threshold = 5});
  Gate gate;
  gate.occupy(pool);
  for (int i = 0; i < 5; ++i) pool.post(gate.task());
  EXPECT_EQ(pool.stats().threads, 1);
  pool.post(gate.task());
  ASSERT_TRUE(gate.holds(2));
  EXPECT_EQ(pool.stats().threads, 2);
  EXPECT_EQ(pool.stats().queued, 5);
}

TEST(ExecutorThreads, AResizeAloneSetsABacklogRunning) {
  Executor pool("backlog", {.core_threads = 1});
  Gate gate;
  gate.occupy(pool);
  for (int i = 0; i < 50; ++i) pool.post(gate.task());
  pool.reconfigure({.core_threads = 8, .max_threads = 8});
  ASSERT_TRUE(gate.holds(8));
  EXPECT_EQ(pool.stats().active, 8);
  EXPECT_EQ(pool.stats().queued, 43);
}

TEST(ExecutorThreads, SizesChangeInOneStepAndAContradictionChangesNothing) {
  Executor pool("steps", {.core_threads = 2, .max_threads = 4});
  Gate gate;
  for (int i = 0; i < 30; ++i) pool.post(gate.task());
  ASSERT_TRUE(gate.holds(4));
  pool.reconfigure({.core_threads = 8, .max_threads = 16});
  ASSERT_TRUE(gate.holds(16));
  pool.reconfigure({.core_threads = 1, .max_threads = 2});
  const Settings before = pool.settings();
  EXPECT_THROW(pool.reconfigure({.core_threads = 8, .max_threads = 4, .queue_capacity = 1}),
               std::invalid_argument);
  EXPECT_EQ(pool.settings(), before);

  const Gate later;
  for (int i = 0; i < 10; ++i) pool.post(later.task());
  gate.open();
  ASSERT_TRUE(later.holds(2));
  EXPECT_TRUE(eventually([&] { return pool.stats().threads == 2; }));
  EXPECT_EQ(pool.stats().queued, 8);
}

TEST(ExecutorThreads, SurplusThreadsEndThoughLightLoadGoesOn) {
  Executor pool("keep-alive", {.core_threads = 1, .max_threads = 6, .keep_alive = 50ms});
  Gate gate;
  gate.occupy(pool, 6);
  gate.open();
  EXPECT_TRUE(eventually([&] { return pool.submit([] {}).get(), pool.stats().threads == 1; }));
}

TEST(ExecutorThreads, IdleThreadsFollowALowerCoreDownToNoneAndComeBack) {
  Executor pool("to-zero", {.core_threads = 4, .grow_threshold = 10});
  Gate gate;
  gate.occupy(pool, 4);
  gate.open();
  pool.wait_idle();
  pool.reconfigure({.core_threads = 0, .keep_alive = 0s});
  EXPECT_TRUE(eventually([&] { return pool.stats().threads == 0; }));
  for (int i = 0; i < 200; ++i) ASSERT_EQ(pool.submit([i] { return i; }).get(), i);
}

TEST(ExecutorThreads, AnIdleWorkerNeitherSpinsNorWakes) {
  Executor pool("asleep", {.max_threads = 1});
  const auto sleeps_so_far = [&] {
    return pool
        .submit([] {
          rusage usage{};
          ::getrusage(RUSAGE_THREAD, &usage);
          return usage.ru_nvcsw;
        })
        .get();
  };
  const long before = sleeps_so_far();
  clockid_t clock{};
  ::pthread_getcpuclockid(pool.submit(::pthread_self).get(), &clock);
  const auto cpu_time = [clock] {
    timespec time{};
    ::clock_gettime(clock, &time);
    return std::pair(time.tv_sec, time.tv_nsec);
  };
  // Over a change of settings and more than one report, its CPU clock does not move by a
  // nanosecond.
  EXPECT_TRUE(eventually([&] {
    const auto earlier = cpu_time();
    pool.reconfigure({.queue_capacity = pool.settings().queue_capacity.value_or(0) + 1});
    std::this_thread::sleep_for(1100ms);
    return cpu_time() == earlier;
  }));
  EXPECT_GT(sleeps_so_far(), before);
}

TEST(ExecutorThreads, HaveTheirNameNiceValueStackAndHooks) {
  Log<std::string> log;
  Executor pool("shaped", {.max_threads = 1,
                           .thread_name = "a-rather-long-name",
                           .nice = 19,
                           .stack_size = 3 << 20,
                           .on_thread_start = log.adder("start"),
                           .on_thread_stop = log.adder("stop")});
  pool.post([&] {
    std::array<char, 16> name{};
    ::pthread_getname_np(::pthread_self(), name.data(), name.size());
    log.add(name.data());
    EXPECT_EQ(::getpriority(PRIO_PROCESS, 0), 19);
    pthread_attr_t attributes;
    std::size_t stack = 0;
    ::pthread_getattr_np(::pthread_self(), &attributes);
    ::pthread_attr_getstacksize(&attributes, &stack);
    ::pthread_attr_destroy(&attributes);
    EXPECT_NEAR(static_cast<double>(stack), 3 << 20, 1 << 20);
  });
  pool.shutdown();
  EXPECT_THAT(log.entries(), ElementsAre("start", "a-rather-long-1", "stop"));
}

TEST(ExecutorThreads, AHungStartHookHoldsUpNoOtherThread) {
  std::atomic<int> started{0};
  std::function<void()> hang;
  Executor pool("slow-start", {.core_threads = 3, .on_thread_start = [&] {
                                 if (++started == 1) hang();
                               }});
  Gate gate;
  hang = gate.task();
  for (int i = 0; i < 3; ++i) pool.post([] {});
  ASSERT_TRUE(gate.holds(1));
  EXPECT_TRUE(pool.wait_idle(30s));
}

TEST(ExecutorThreads, KeepTheHostsSignalMaskAndNotASubmittersPinning) {
  cpu_set_t all;
  ::sched_getaffinity(0, sizeof all, &all);
  Executor pool("inherits", {.max_threads = 1});
  std::jthread([&] {
    sigset_t waited_for;
    ::sigemptyset(&waited_for);
    ::sigaddset(&waited_for, SIGUSR1);
    ::pthread_sigmask(SIG_BLOCK, &waited_for, nullptr);
    cpu_set_t one{};
    CPU_SET(::sched_getcpu(), &one);
    ::sched_setaffinity(0, sizeof one, &one);
    pool.submit([&] {
          sigset_t mask;
          ::pthread_sigmask(SIG_SETMASK, nullptr, &mask);
          EXPECT_TRUE(::sigismember(&mask, SIGUSR1));
          EXPECT_FALSE(::sigismember(&mask, SIGTERM));
          cpu_set_t own;
          ::sched_getaffinity(0, sizeof own, &own);
          EXPECT_TRUE(CPU_EQUAL(&own, &all));
        })
        .get();
  }).join();
}

TEST(ExecutorThreads, WhenTheSystemHasNoThreadATaskRunsOrIsRejectedNeverBoth) {
  std::atomic<bool> exhausted{true};
  std::atomic<int> ran{0};
  internal::Clock::calibrate();
  const auto pool = std::make_shared<internal::Pool>(
      "eagain", ExecutorOptions{}, std::make_shared<internal::Ledger>(),
      [&](pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
          void* argument) {
        return exhausted ? EAGAIN : ::pthread_create(thread, attributes, body, argument);
      });
  pool->apply(internal::to_values({.core_threads = 4, .max_threads = 4, .queue_capacity = 10}));
  const auto offer = [&](const auto& task) {
    detail::PostedParcel<decltype(task)> parcel(std::in_place, task);
    internal::Arrival arrival{.task = parcel.ref()};
    return pool->offer(arrival, true);
  };
  EXPECT_EQ(offer([&] { ++ran; }), RejectReason::no_resources);
  EXPECT_EQ(pool->read().totals.thread_start_failures, 1);

  exhausted = false;
  Gate gate;
  EXPECT_EQ(offer(gate.task()), std::nullopt);
  ASSERT_TRUE(gate.holds(1));
  exhausted = true;
  EXPECT_EQ(offer([&] { ++ran; }), std::nullopt) << "it has a worker to wait for";
  EXPECT_GE(pool->read().totals.thread_start_failures, 2);
  exhausted = false;
  EXPECT_TRUE(eventually([&] { return ran == 1; })) << "the pool tries again by itself";
  gate.open();
  pool->shutdown(internal::TimePoint::max());
  EXPECT_EQ(ran, 1);
}

}  // namespace
}  // namespace poolwatch::test
