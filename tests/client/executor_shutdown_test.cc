#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "client/src/system/thread_state.h"
#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

void wait_for_stop(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

TEST(ExecutorShutdown, DrainsWithoutRequestingAStopAndThenRefuses) {
  std::atomic<int> ran{0};
  Executor pool("drains", {.core_threads = 2});
  for (int i = 0; i < 1000; ++i)
    pool.post([&](const std::stop_token& stop) { ran += stop.stop_requested() ? 0 : 1; });
  pool.shutdown();
  EXPECT_EQ(ran, 1000);
  EXPECT_EQ(pool.stats().threads, 0);
  EXPECT_EQ(rejection_of([&] { pool.post([] {}); }), RejectReason::shutdown);
  EXPECT_FALSE(pool.try_post([] {}));
  pool.shutdown();
  EXPECT_TRUE(pool.shutdown(0s));
}

TEST(ExecutorShutdown, TheDestructorWaitsForTheThreadsOwnDestructors) {
  static std::atomic<int> alive;
  struct PerThread {
    PerThread() { ++alive; }
    ~PerThread() {
      std::this_thread::sleep_for(5ms);
      --alive;
    }
  };
  {
    Executor pool("joins",
                  {.core_threads = 4, .on_thread_start = [] { thread_local const PerThread own; }});
    Gate gate;
    gate.occupy(pool, 4);
    EXPECT_EQ(alive, 4);
  }
  EXPECT_EQ(alive, 0);
}

TEST(ExecutorShutdown, ADeadlineRejectsTheQueueAndStopsRunningTasks) {
  Executor pool("deadline", {.max_threads = 1});
  auto running = pool.submit(wait_for_stop);
  ASSERT_TRUE(eventually([&] { return pool.stats().active == 1; }));
  std::vector<std::future<void>> queued(100);
  for (auto& future : queued) future = pool.submit([] {});
  EXPECT_FALSE(pool.shutdown(10ms));
  EXPECT_EQ(pool.stats().rejected, 100);
  for (auto& future : queued) EXPECT_EQ(rejection_in(future), RejectReason::shutdown);
  EXPECT_EQ(rejection_in(running), std::nullopt);
}

TEST(ExecutorShutdown, ADeadlineIsKeptThoughATaskIgnoresItsToken) {
  Executor pool("deaf", {.max_threads = 1});
  Gate gate;
  gate.occupy(pool);
  EXPECT_FALSE(pool.wait_idle(1ms));
  EXPECT_FALSE(pool.shutdown(1ms));
  EXPECT_EQ(pool.stats().active, 1);
}

TEST(ExecutorShutdown, AGenerousDeadlineDrains) {
  std::atomic<bool> stopped{false};
  Executor pool("generous", {.max_threads = 1, .on_thread_stop = [&] {
                               std::this_thread::sleep_for(10ms);
                               stopped = true;
                             }});
  for (int i = 0; i < 100; ++i) pool.post([] {});
  EXPECT_TRUE(pool.shutdown(1h));
  EXPECT_TRUE(stopped);
  EXPECT_EQ(pool.stats().completed, 100);
}

TEST(ExecutorShutdown, TheLongestDurationIsNoDeadline) {
  Executor pool("patient");
  pool.post([] { std::this_thread::sleep_for(10ms); });
  EXPECT_TRUE(pool.shutdown(std::chrono::seconds::max()));
}

TEST(ExecutorShutdown, ATaskMayShrinkAndShutDownItsOwnPool) {
  Executor pool("own-shutdown", {.core_threads = 2});
  Gate gate;
  gate.occupy(pool, 2);
  auto inside = pool.submit([&] {
    EXPECT_TRUE(pool.running_in_this_thread());
    EXPECT_THROW(pool.wait_idle(), std::logic_error);
    pool.reconfigure({.core_threads = 1, .max_threads = 1});
    pool.shutdown();
  });
  auto behind = pool.submit([] { return 1; });
  EXPECT_FALSE(pool.running_in_this_thread());
  gate.open();
  inside.get();
  EXPECT_EQ(behind.get(), 1);
}

TEST(ExecutorShutdown, ADeadlineSetByAnOwnTaskStillComes) {
  Executor pool("own-deadline", {.max_threads = 1});
  pool.submit([&](const std::stop_token& stop) {
        EXPECT_FALSE(pool.shutdown(10ms));
        wait_for_stop(stop);
      })
      .get();
}

TEST(ExecutorShutdown, ATaskMayDestroyItsOwnPool) {
  auto pool = std::make_shared<Executor>("own-destructor", ExecutorOptions{.max_threads = 1});
  const std::weak_ptr<Executor> weak = pool;
  Gate gate;
  gate.occupy(*pool);
  pool->post([last = pool] {});
  auto behind = pool->submit([] { return 1; });
  pool.reset();
  gate.open();
  EXPECT_EQ(behind.get(), 1);
  EXPECT_TRUE(weak.expired());
}

// A signal holds the waiter up until the reporter has let go of the pool too. Only ASan can tell.
TEST(ExecutorShutdown, ATaskMayDestroyThePoolThatAnotherThreadWaitsFor) {
  const auto previous = std::signal(SIGUSR1, [](int) { ::sleep(3); });
  auto pool = std::make_shared<Executor>("awaited", ExecutorOptions{.max_threads = 1});
  Executor& awaited = *pool;
  std::atomic<bool> about_to_wait = false;
  awaited.post([last = std::move(pool), &about_to_wait, waiter = ::gettid()] {
    while (!about_to_wait || internal::read_thread_call(waiter).number != SYS_futex) {
      std::this_thread::yield();
    }
    ::tgkill(::getpid(), waiter, SIGUSR1);
  });
  about_to_wait = true;
  EXPECT_TRUE(awaited.wait_idle(60s));
  std::signal(SIGUSR1, previous);
}

TEST(ExecutorShutdown, ThousandsOfLifetimesNeverHang) {
  std::atomic<int> ran{0};
  for (int i = 0; i < 2000; ++i) {
    Executor pool("cycles", {.core_threads = i % 3, .max_threads = 3, .keep_alive = 0s});
    for (int j = 0; j < 5; ++j) pool.post([&] { ++ran; });
    pool.reconfigure({.core_threads = 1, .max_threads = 1 + i % 4});
    pool.post([&] { ++ran; });
  }
  EXPECT_EQ(ran, 12'000);
}

}  // namespace
}  // namespace poolwatch::test
