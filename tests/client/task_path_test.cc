// The parts that spare a worker time between two tasks.

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <thread>

#include "client/src/executor/headway.h"
#include "client/src/measure/bucket_finder.h"
#include "client/src/measure/running_tag.h"
#include "client/src/measure/tag_tally.h"
#include "client/src/system/lock.h"

namespace poolwatch::internal {
namespace {

TEST(BucketFinder, AgreesWithTheLayoutAtEveryBoundFromEitherSideAndAtRandom) {
  namespace buckets = contract::buckets;
  Clock::calibrate();
  BucketFinder finder;
  const auto agrees = [&finder](Ticks ticks) {
    return finder.find(ticks) == buckets::index_of(Clock::seconds(ticks));
  };
  for (std::size_t bucket = 0; bucket + 1 < buckets::kCount; ++bucket) {
    const Ticks bound = Clock::ticks_in(buckets::upper_bound(bucket));
    for (Ticks step = -4; step <= 4; ++step) ASSERT_TRUE(agrees(bound + step)) << bucket;
    for (Ticks step = 4; step >= -4; --step) ASSERT_TRUE(agrees(bound + step)) << bucket;
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const auto ticks = static_cast<Ticks>(random() >> (1 + random() % 63));
    ASSERT_TRUE(agrees(ticks) && agrees(ticks - ticks / 20)) << ticks;
  }
}

TEST(Headway, CallsForAPauseOnlyWhileTasksAreFreshAndPausesGatherSome) {
  Clock::calibrate();
  const Ticks stale = Clock::ticks(Headway::kPause);
  // Of 100,000 tasks, where so many gather in each pause.
  const auto pauses = [stale](std::uint64_t gathered) {
    Headway headway;
    std::uint64_t fresh_from = 0;
    int count = 0;
    for (std::uint64_t task = 1; task <= 100'000; ++task) {
      if (!headway.is_too_short(task, task < fresh_from ? stale : 0)) continue;
      EXPECT_GE(task, 256) << "a short run of tasks never waits";
      fresh_from = task + 1 + gathered;
      ++count;
    }
    return count;
  };
  EXPECT_EQ(pauses(999), 100);
  EXPECT_EQ(pauses(100'000), 1);
  EXPECT_LE(pauses(1), 7) << "each task posts the next";
}

TEST(RunningTag, IsNeverReadInPartOrForAnotherTask) {
  const auto tag_of = [](Ticks task) {
    return Tag(std::string(1 + task % 63, static_cast<char>('a' + task % 26)));
  };
  RunningTag running;
  std::atomic<Ticks> latest{0};
  std::jthread worker([&](const std::stop_token& stop) {
    for (Ticks task = 1; !stop.stop_requested(); latest = task++) running.set(tag_of(task), task);
  });
  while (latest < 200'000) {
    const Ticks task = latest;
    const Tag read = running.of_task(task);
    ASSERT_TRUE(read == Tag() || read == tag_of(task)) << read.view();
  }
  worker = {};
  EXPECT_EQ(running.of_task(latest).view(), tag_of(latest).view());
  EXPECT_EQ(running.of_task(latest - 1).view(), "");
}

TEST(TagTally, HandsOverEachCountOnceWhileItsOwnerCountsWithoutTheLock) {
  for (const int tags : {3, 128, 500}) {
    Lock lock;
    TagTally tally;
    std::map<std::string, TagCounts> handed;
    const auto hand_over = [&] {
      if (!tally.has_news()) return;
      tally.hand_over([&](auto tag, const TagCounts& gain) { handed[std::string(tag)] += gain; });
    };
    std::jthread reporter([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) {
        const std::lock_guard locked(lock);
        hand_over();
      }
    });
    const TagCounts each{.ok = 1, .failed = 2, .leaks = 3, .busy_seconds = 0.5};
    for (int i = 0; i < 100 * tags; ++i) {
      const Tag tag("merchant-" + std::to_string(i % tags));
      if (tally.add(tag, each)) continue;
      const std::lock_guard locked(lock);
      if (tally.is_full()) {
        hand_over();
        tally.clear();
      }
      tally.insert(tag);
      ASSERT_TRUE(tally.add(tag, each));
    }
    reporter = {};
    hand_over();
    EXPECT_EQ(handed.size(), tags);
    const TagCounts all{.ok = 100, .failed = 200, .leaks = 300, .busy_seconds = 50};
    for (const auto& [tag, counts] : handed) ASSERT_TRUE(counts == all) << tag;
  }
}

}  // namespace
}  // namespace poolwatch::internal
