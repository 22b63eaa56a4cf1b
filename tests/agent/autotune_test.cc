// Autotune's decisions, against a simulated pool.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "agent/autotune/tuner.h"
#include "tests/agent/simulated_pool.h"

namespace poolwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr SimulatedLoad kOnIo{.offered = 2000, .wait = 0.02};
constexpr SimulatedLoad kOnCpu{.offered = 4000, .cpu = 0.002};
constexpr SimulatedLoad kOnLock{.offered = 8000, .locked = 0.0003};
constexpr SimulatedLoad kOnEightSlots{.offered = 2000, .wait = 0.01, .slots = 8};

struct TunedPool {
  explicit TunedPool(std::int64_t own, unsigned seed = 1, Leeway leeway = {.most = 1024})
      : pool(seed), tuner(own, (leeway.own = own, leeway), now) {}

  /// Returns the sizes that it moved to.
  std::vector<std::int64_t> run(const SimulatedLoad& load, Duration time) {
    pool.load = load;
    std::vector<std::int64_t> moves;
    for (const Instant end = now + time; now < end;) {
      const std::int64_t size = tuner.size();
      pool.tick(size);
      now += SimulatedPool::kTick;
      if (!pool.is_report_due()) continue;
      pool.write(report, cpu, now);
      tuner.record(LoadPoint::of(Reading(now, report), cpu), size);
      if (tuner.size() == size) continue;
      moves.push_back(tuner.size());
      story += fmt::format("{:.2f} s: {}, {}\n", to_seconds(now.time_since_epoch()), tuner.size(),
                           tuner.reason());
      EXPECT_LE(tuner.size(), std::max(4 * size, tuner.leeway().own)) << story;
      EXPECT_GE(4 * tuner.size(), size) << story;
    }
    return moves;
  }

  /// Within `time` it has 90% of the best throughput without waste, and then holds still.
  void expect_to_settle(const SimulatedLoad& load, Duration time = 30s) {
    run(load, time);
    const std::int64_t needed = load.threads_needed();
    EXPECT_GE(tuner.size(), needed) << story;
    EXPECT_LE(tuner.size(), std::max(needed * 3 / 2, needed + 2)) << story;
    EXPECT_TRUE(run(load, 30s).empty()) << story;
  }

  Instant now;
  SimulatedPool pool;
  Tuner tuner;
  wire::PoolReport report;
  wire::ProcessCpu cpu;
  std::string story;
};

TEST(Autotune, SettlesInEachPhaseOfAShiftingLoadInAnyOrder) {
  const std::array loads = {kOnIo, kOnCpu, kOnLock, kOnEightSlots};
  std::array order = {0, 1, 2, 3};
  unsigned seed = 0;
  do {
    TunedPool tuned(8, ++seed);
    // So that a change of phase falls anywhere between two reports.
    tuned.run({}, seed % 20 * SimulatedPool::kTick);
    for (const int phase : order) {
      SCOPED_TRACE(fmt::format("seed {}, phase {}", seed, phase));
      tuned.expect_to_settle(loads[phase]);
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST(Autotune, FindsAHiddenLimitFromAnyStartThoughTasksAreUneven) {
  unsigned seed = 0;

  for (const double slots : {3, 10, 23}) {
    for (const std::int64_t start : {1, 6, 40, 300}) {
      SCOPED_TRACE(fmt::format("{} slots from {}", slots, start));
      TunedPool(start, ++seed)
          .expect_to_settle({.offered = 5000, .wait = 0.01, .slots = slots, .uneven = true}, 80s);
    }
  }
}

TEST(Autotune, OneUnluckyWindowDoesNotLeaveItFarAboveAHiddenLimit) {
  // With these seeds, chance makes the first doubling look like a gain.
  TunedPool(300, 224).expect_to_settle({.offered = 5000, .wait = 0.01, .slots = 10, .uneven = true},
                                       80s);
  TunedPool(40, 171).expect_to_settle({.offered = 5000, .wait = 0.01, .slots = 3, .uneven = true},
                                      80s);
}

TEST(Autotune, RecoversFromAChangeOfTasksInTheMiddleOfAStep) {
  const std::array loads = {kOnIo, kOnCpu, kOnLock, kOnEightSlots};
  unsigned seed = 0;

  for (const SimulatedLoad& first : loads) {
    for (const SimulatedLoad& second : loads) {
      TunedPool tuned(16, ++seed);
      while (!tuned.tuner.is_trying()) tuned.run(first, SimulatedPool::kTick);
      tuned.run(first, seed % 7 * 300ms);
      SCOPED_TRACE(fmt::format("seed {}", seed));
      tuned.expect_to_settle(second, 45s);
    }
  }
}

TEST(Autotune, TakesBackAStepThatDidNotHelpAndTriesAgainOnlyMuchLater) {
  TunedPool tuned(8, 1, {.least = 8, .most = 64});
  EXPECT_EQ(tuned.run(kOnEightSlots, 9min), (std::vector<std::int64_t>{16, 8}));
  EXPECT_EQ(tuned.tuner.reverted(), 1);
  EXPECT_EQ(tuned.tuner.kept(), 0);
  EXPECT_TRUE(tuned.tuner.reason().starts_with("took back the step to 16 threads: it did"));
  // Nothing at this size shows that the upstream has grown.
  tuned.expect_to_settle({.offered = 2000, .wait = 0.01}, 100s);
}

TEST(Autotune, MeetsASurgeWithinAFractionOfASecondAndGivesTheThreadsBack) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    TunedPool tuned(24, seed);
    tuned.pool.queue_capacity = 1200;
    const SimulatedLoad base{.offered = 2000, .wait = 0.01, .uneven = seed % 2 == 0};
    SimulatedLoad surge = base;
    surge.offered = 12'000;
    tuned.run(base, 10s + seed * 100ms);
    tuned.run(surge, 60s);
    EXPECT_LT(tuned.pool.delayed(), 0.01 * 60 * surge.offered) << tuned.story;
    EXPECT_LT(tuned.pool.rejected(), 0.01 * 60 * surge.offered) << tuned.story;
    EXPECT_LE(tuned.tuner.size(), 170) << tuned.story;
    tuned.run(base, 45s);
    EXPECT_NEAR(static_cast<double>(tuned.tuner.size()), 26, 2) << tuned.story;
  }
}

TEST(Autotune, NeverGrowsWhenCallsTimeOutOrWorkersHang) {
  const SimulatedLoad well{.offered = 1500, .wait = 0.02};
  for (const SimulatedLoad& outage : {SimulatedLoad{.offered = 1500, .wait = 1, .failing = 1},
                                      {.offered = 9000, .wait = 0.02, .failing = 1},
                                      {.offered = 1500, .wait = 0.02, .hangs = true}}) {
    for (unsigned onset = 0; onset < 20; ++onset) {
      TunedPool tuned(40, onset);
      tuned.pool.queue_capacity = onset % 3 * 100;
      tuned.run(well, 8s + onset * SimulatedPool::kTick);
      EXPECT_TRUE(tuned.run(outage, 25s).empty()) << tuned.story;
    }
  }
}

TEST(Autotune, TakesBackAStepAfterWhichAllHangsOrFails) {
  for (const SimulatedLoad& outage : {SimulatedLoad{.offered = 2000, .wait = 0.02, .hangs = true},
                                      {.offered = 2000, .wait = 0.002, .failing = 1}}) {
    TunedPool tuned(8);
    while (!tuned.tuner.is_trying()) tuned.run(kOnIo, SimulatedPool::kTick);
    EXPECT_EQ(tuned.run(outage, 60s), std::vector<std::int64_t>{8}) << tuned.story;
  }
}

TEST(Autotune, DoesNotTakeAChangeOfTheOfferedLoadForItsOwnEffect) {
  // The queue empties after the step, but only because the load has gone.
  TunedPool relieved(8);
  relieved.pool.queue_capacity = 20;
  while (!relieved.tuner.is_trying()) relieved.run(kOnIo, SimulatedPool::kTick);
  EXPECT_EQ(relieved.run({.offered = 100, .wait = 0.02}, 10s), std::vector<std::int64_t>{8});
  EXPECT_EQ(relieved.tuner.kept(), 0);
  // Nor is the size held against it.
  relieved.expect_to_settle(kOnIo);

  // More comes after the step, and no more gets done.
  TunedPool pressed(8, 1, {.least = 8, .most = 64});
  while (!pressed.tuner.is_trying()) pressed.run(kOnEightSlots, SimulatedPool::kTick);
  EXPECT_EQ(pressed.run({.offered = 9000, .wait = 0.01, .slots = 8}, 60s),
            std::vector<std::int64_t>{8});
}

TEST(Autotune, APoolThatKeepsUpGoesBelowItsOwnSizeOnlyIfTheRangeSaysSo) {
  const SimulatedLoad light{.offered = 200, .wait = 0.02};
  EXPECT_TRUE(TunedPool(100).run(light, 2min).empty());
  TunedPool trimmed(100, 1, {.least = 10, .most = 200, .trims_own = true});
  EXPECT_EQ(trimmed.run(light, 2min), (std::vector<std::int64_t>{25, 10}));
}

TEST(Autotune, AnIdlePoolReturnsToItsOwnSizeFromEitherSide) {
  for (const SimulatedLoad& load : {kOnIo, kOnLock}) {
    TunedPool tuned(8);
    tuned.expect_to_settle(load);
    tuned.run({}, 90s);
    EXPECT_EQ(tuned.tuner.size(), 8) << tuned.story;
  }
}

TEST(Autotune, LoadThatComesAndGoesSoonKeepsItsThreads) {
  TunedPool tuned(8);
  const auto size_after_a_cycle = [&] {
    tuned.run(kOnIo, 15s);
    tuned.run({.offered = 200, .wait = 0.02}, 45s);
    return tuned.tuner.size();
  };
  EXPECT_EQ(size_after_a_cycle(), 8) << tuned.story;
  for (int cycle = 0; cycle < 2; ++cycle) size_after_a_cycle();
  for (int cycle = 0; cycle < 5; ++cycle) EXPECT_GE(size_after_a_cycle(), 40) << tuned.story;
}

TEST(Autotune, SlowTasksAreJudgedOverALongerTime) {
  TunedPool tuned(10);
  tuned.pool.queue_capacity = 20;
  const SimulatedLoad slow{.offered = 10, .wait = 5};
  EXPECT_TRUE(tuned.run(slow, 15s).empty());
  tuned.run(slow, 5min);
  // Fifty are busy on average, and so few arrivals are far from even.
  EXPECT_NEAR(static_cast<double>(tuned.tuner.size()), 70, 15) << tuned.story;
  EXPECT_EQ(tuned.tuner.reverted(), 0) << tuned.story;
}

TEST(Autotune, StaysInItsRangeAndFollowsWhatLiesBelow) {
  TunedPool tuned(4, 1, {.least = 3, .most = 20});
  tuned.run(kOnIo, 30s);
  EXPECT_EQ(tuned.tuner.size(), 20);
  tuned.run(kOnLock, 30s);
  EXPECT_EQ(tuned.tuner.size(), 3);
  tuned.tuner.fit({.least = 5, .most = 20, .own = 4}, tuned.now);
  EXPECT_EQ(tuned.tuner.size(), 5);
  tuned.tuner.fit({.least = 5, .most = 20, .own = 12}, tuned.now);
  EXPECT_EQ(tuned.tuner.size(), 12);
}

TEST(Autotune, GivesUpASizeThatThePoolDoesNotTake) {
  TunedPool tuned(8);
  while (!tuned.tuner.is_trying()) tuned.run(kOnIo, SimulatedPool::kTick);
  tuned.tuner.record({.time = tuned.now + 30s}, 8);
  EXPECT_EQ(tuned.tuner.size(), 8);
  EXPECT_TRUE(tuned.tuner.reason().ends_with("the pool did not take that size"));
}

}  // namespace
}  // namespace poolwatch::agent
