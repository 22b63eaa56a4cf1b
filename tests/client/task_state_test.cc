// What a task may keep on its thread: watched thread-locals, and TaskLocal.

#include <thread>

#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

thread_local std::string identity;

ThreadLocalWatch watch_identity() {
  return watch_thread_local("identity", [] { return !identity.empty(); }, [] { identity.clear(); });
}

TEST(WatchedThreadLocal, IsClearedBeforeTheNextTaskAlsoAfterAThrow) {
  const auto watch = watch_identity();
  Executor pool("leaky", {.max_threads = 1, .on_error = [](auto&&) {}});
  pool.post([] { identity = "alice"; });
  EXPECT_EQ(pool.submit([] { return identity; }).get(), "");
  pool.post([] {
    identity = "bob";
    throw std::runtime_error("no");
  });
  EXPECT_EQ(pool.submit([] { return identity; }).get(), "");
}

TEST(WatchedThreadLocal, AValueThatTheTaskDidNotSetIsLeftAlone) {
  const auto watch = watch_identity();
  Executor pool("preset", {.max_threads = 1, .on_thread_start = [] { identity = "worker"; }});
  pool.submit([] {}).get();
  EXPECT_EQ(pool.submit([] { return identity; }).get(), "worker");

  Probe probe("preset-probe");
  identity = "caller";
  probe.wrap([] {})();
  EXPECT_EQ(identity, "caller");
  identity.clear();
  probe.wrap([] { identity = "task"; })();
  EXPECT_EQ(identity, "");
}

TEST(WatchedThreadLocal, IsNeverLookedAtOnceItsWatchIsGone) {
  Executor pool("unwatching",
                {.core_threads = 3, .queue_capacity = 10, .when_full = WhenFull::block});
  const std::jthread load([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) pool.post([] {});
  });
  for (int i = 0; i < 100; ++i) {
    const auto looks = std::make_unique<std::atomic<int>>(0);
    auto watch = watch_thread_local("brief", [count = looks.get()] { return ++*count < 0; });
    ASSERT_TRUE(eventually([&] { return *looks > 0; }));
    watch = {};
    const int seen = *looks;
    pool.submit([] {}).get();
    ASSERT_EQ(*looks, seen);
  }
}

TEST(WatchedThreadLocal, AThrowingFunctionIsReportedAndHarmsNoOther) {
  Log<std::string> errors;
  Executor pool("bad-watch", {.max_threads = 1, .on_error = errors_to(errors)});
  pool.submit([] {}).get();
  const auto bad = watch_thread_local("bad", []() -> bool { throw std::runtime_error("broken"); });
  const auto good = watch_identity();
  pool.post([] { identity = "alice"; });
  EXPECT_EQ(pool.submit([] { return identity; }).get(), "");
  EXPECT_THAT(errors.entries(), ElementsAre("broken", "broken"));
  EXPECT_THROW(static_cast<void>(watch_thread_local("", [] { return false; })),
               std::invalid_argument);
  EXPECT_THROW(static_cast<void>(watch_thread_local("name", nullptr)), std::invalid_argument);
}

TEST(TaskLocal, EndsWithItsTask) {
  const TaskLocal<std::shared_ptr<int>> local;
  const auto held = std::make_shared<int>();
  Executor pool("locals", {.max_threads = 1});
  local.set(nullptr);
  pool.submit([&] {
        EXPECT_FALSE(local) << "it does not travel unless asked to";
        *local = held;
        EXPECT_EQ(held.use_count(), 2);
      })
      .get();
  EXPECT_EQ(held.use_count(), 1);
  EXPECT_FALSE(pool.submit([&] { return static_cast<bool>(local); }).get());
  local.reset();
}

TEST(TaskLocal, TravelsAsACopyOfWhatTheSubmitterHad) {
  const TaskLocal<std::string> trace{inherit};
  Executor pool("travelling", {.core_threads = 2});
  Probe probe("travelling-probe");
  trace.set("request");
  auto nested = pool.submit([&] {
    *trace += "/parent";
    return pool.submit([&] { return *trace + "/child"; });
  });
  auto wrapped = probe.wrap([&] { return *trace; });
  EXPECT_EQ(nested.get().get(), "request/parent/child");
  EXPECT_EQ(*trace, "request");
  trace.reset();
  EXPECT_EQ(std::async(std::move(wrapped)).get(), "request");
  EXPECT_EQ(pool.submit([&] { return trace.get(); }).get(), nullptr);
}

TEST(WatchedThreadLocal, ALateWatchSparesAStartHooksValueButNotATasks) {
  Executor hooked("late-hooked",
                  {.max_threads = 1, .on_thread_start = [] { identity = "worker"; }});
  Executor plain("late-plain", {.max_threads = 1});
  hooked.submit([] {}).get();
  plain.submit([] { identity = "alice"; }).get();
  const auto watch = watch_identity();
  for (Executor* pool : {&hooked, &plain}) pool->submit([] {}).get();
  EXPECT_EQ(hooked.submit([] { return identity; }).get(), "worker");
  EXPECT_EQ(plain.submit([] { return identity; }).get(), "");
}

}  // namespace
}  // namespace poolwatch::test
