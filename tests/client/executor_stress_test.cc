// Random submitting, resizing and shutting down at once, against the promises in executor.h.

#include <array>
#include <random>
#include <thread>

#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

constexpr int kProducers = 3;
constexpr int kTasksEach = 1500;

struct Fate {
  std::atomic<int> ran{0};
  std::atomic<int> rejected{0};
};

class StressRun {
 public:
  /// A `serial` pool has one thread throughout, so that the order of its tasks can be seen.
  StressRun(unsigned seed, bool serial)
      : seed_(seed),
        serial_(serial),
        pool_("stress", {.max_threads = 1, .on_error = [](auto&&) {}}) {}

  void run() {
    std::vector<std::jthread> producers;
    producers.reserve(kProducers);
    for (int i = 0; i < kProducers; ++i) producers.emplace_back([this, i] { produce(i); });
    std::mt19937 random(seed_);
    // Half the runs shut down under load.
    const int stop_at = seed_ % 2 == 0 ? kProducers * kTasksEach : kTasksEach;
    while (offered_ < stop_at) {
      pool_.reconfigure(random_settings(random));
      const Stats stats = pool_.stats();
      EXPECT_LE(stats.completed + stats.rejected, stats.submitted);
      EXPECT_LE(stats.active, stats.threads);
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 500));
    }
    if (seed_ % 4 == 1) pool_.shutdown(std::chrono::microseconds(random() % 100));
    pool_.shutdown();
    producers.clear();
    check_accounts();
  }

 private:
  Settings random_settings(std::mt19937& random) const {
    constexpr std::array<int, 5> kCapacities = {0, 1, 7, 300, 5000};
    const auto max = serial_ ? 1 : 1 + random() % 6;
    return {.core_threads = random() % (max + 1),
            .max_threads = max,
            .queue_capacity = kCapacities[random() % kCapacities.size()],
            .grow_threshold = random() % 4,
            .keep_alive = std::chrono::microseconds(random() % 300),
            .when_full = static_cast<WhenFull>(random() % 4),
            .queue_timeout = random() % 4 == 0 ? 200us : 0us};
  }

  void produce(int producer) {
    std::mt19937 random(seed_ * 31 + producer);
    for (int i = 0; i < kTasksEach; ++i, ++offered_) {
      Fate& fate = fates_[producer * kTasksEach + i];
      const auto priority = static_cast<Priority>(seed_ % 3 == 0 ? random() % 3 : 1);
      const auto task = [this, &fate, producer, priority, i, kind = random() % 50, held = held_] {
        ++fate.ran;
        if (!pool_.running_in_this_thread()) {
          ++ran_inline_;
        } else if (serial_) {
          int& last = last_started_[producer][static_cast<int>(priority)];
          EXPECT_LE(std::exchange(last, i), i) << "out of order";
        }
        if (kind == 0) std::this_thread::sleep_for(100us);
        if (kind == 1) throw std::runtime_error("failed");
      };
      const TaskOptions told{.tag = i % 2 == 0 ? "even" : "",
                             .priority = priority,
                             .on_rejected = [&fate](const Rejected&) { ++fate.rejected; }};
      const auto how = random() % 4;
      const auto refusal = rejection_of([&] {
        if (how == 0) pool_.post(told, task);
        if (how == 1 && !pool_.try_post(told, task)) ++fate.rejected;
        if (how == 2 && pool_.post_bulk(told, std::array{task}) == 0) ++fate.rejected;
        if (how == 3)
          futures_[producer].emplace_back(&fate, pool_.submit({.priority = priority}, task));
      });
      if (refusal) ++fate.rejected;
    }
  }

  void check_accounts() {
    for (auto& futures : futures_) {
      for (auto& [fate, future] : futures) {
        ASSERT_EQ(future.wait_for(0s), std::future_status::ready);
        try {
          future.get();
        } catch (const Rejected&) {
          ++fate->rejected;
        } catch (const std::runtime_error& error) {
          EXPECT_STREQ(error.what(), "failed");
        }
      }
    }
    std::uint64_t ran = 0;
    for (const Fate& fate : fates_) {
      ASSERT_EQ(fate.ran + fate.rejected, 1) << "ran " << fate.ran;
      ran += fate.ran;
    }
    const Stats stats = pool_.stats();
    EXPECT_EQ(stats.submitted, fates_.size());
    EXPECT_EQ(stats.completed, ran - ran_inline_);
    EXPECT_EQ(stats.completed + stats.rejected, stats.submitted);
    EXPECT_EQ(stats.threads + stats.active + stats.queued, 0);
    EXPECT_EQ(held_.use_count(), 1) << "a capture was not destroyed exactly once";
  }

  const unsigned seed_;
  const bool serial_;
  const std::shared_ptr<int> held_ = std::make_shared<int>();
  std::vector<Fate> fates_ = std::vector<Fate>(kProducers * kTasksEach);
  std::array<std::vector<std::pair<Fate*, std::future<void>>>, kProducers> futures_;
  std::array<std::array<int, 3>, kProducers> last_started_{};
  std::atomic<int> offered_{0};
  std::atomic<std::uint64_t> ran_inline_{0};
  Executor pool_;
};

TEST(ExecutorStress, EveryTaskEndsExactlyOnce) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    StressRun(seed, false).run();
  }
}

TEST(ExecutorStress, TasksOfOnePriorityStartInOrder) {
  for (unsigned seed = 100; seed < 112; ++seed) {
    SCOPED_TRACE(seed);
    StressRun(seed, true).run();
  }
}

TEST(ExecutorStress, NoTaskWaitsWhileAWorkerIsIdleOrMayStart) {
  // Each task of a round ends only when all have started, so one stranded task hangs the round.
  std::mt19937 random(7);
  Executor pool("stranded", {.core_threads = 1, .max_threads = 5, .keep_alive = 100us});
  for (int round = 0; round < 1500; ++round) {
    Gate gate;
    const int blockers = 1 + static_cast<int>(random() % 5);
    for (int i = 0; i < blockers; ++i) {
      for (auto quick = random() % 6; quick > 0; --quick) pool.post([] {});
      pool.post(gate.task());
    }
    ASSERT_TRUE(gate.holds(blockers)) << "round " << round;
    gate.open();
    if (random() % 4 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 200));
  }
}

TEST(ExecutorStress, PlainTasksSurviveTheReuseOfQueueMemory) {
  std::atomic<std::uint64_t> sum{0};
  Executor pool("reuse", {.core_threads = 4, .queue_capacity = 1000, .when_full = WhenFull::block});
  constexpr std::uint64_t kTasks = 150'000;
  const auto produce = [&] {
    for (std::uint64_t i = 1; i <= kTasks; ++i) {
      pool.post(
          [&sum, i, twin = ~i] { sum.fetch_add(i == ~twin ? i : 0, std::memory_order_relaxed); });
    }
  };
  std::jthread other(produce);
  produce();
  other.join();
  pool.wait_idle();
  EXPECT_EQ(sum, kTasks * (kTasks + 1));
}

}  // namespace
}  // namespace poolwatch::test
