#include "client/src/inspect/stuck_stacks.h"

#include <gtest/gtest.h>

namespace poolwatch::internal::inspect {
namespace {

Stack stack_at(Address address) { return {Activity::blocked, {{nullptr, address}}}; }

TEST(StuckStacks, ManyTasksWithOneStackDoNotPushOutTheTaskThatTheyWaitFor) {
  StuckStacks kept;
  kept.add("settle", stack_at(1), {});
  for (int thread = 1; thread <= 2000; ++thread)
    kept.add("settle", stack_at(2), {thread, "", 0, {}});

  const StackGroups groups = kept.of("settle");

  EXPECT_EQ(groups.at(stack_at(1)).count, 1U);
  const Sharers& waiters = groups.at(stack_at(2));
  EXPECT_EQ(waiters.count, 2000U);
  EXPECT_EQ(waiters.tasks.size(), StuckStacks::kMostTasksOfAStack);
  EXPECT_EQ(waiters.tasks.front().thread_id, 1);
  EXPECT_EQ(waiters.tasks.back().thread_id, 2000);
}

TEST(StuckStacks, ThoseSeenLongestAgoGiveWayWithinTheirOwnPoolFirst) {
  StuckStacks kept;
  kept.add("quiet", stack_at(0), {});
  for (Address address = 0; address < 1000; ++address) kept.add("noisy", stack_at(address), {});

  EXPECT_EQ(kept.of("quiet").size(), 1U);
  EXPECT_EQ(kept.of("noisy").size(), StuckStacks::kMostStacksInAPool);
  EXPECT_TRUE(kept.of("noisy").contains(stack_at(999)));

  for (std::size_t pool = 0; pool < StuckStacks::kMostStacksInAll; ++pool) {
    kept.add(std::to_string(pool), stack_at(0), {});
  }
  EXPECT_TRUE(kept.of("quiet").empty());
}

}  // namespace
}  // namespace poolwatch::internal::inspect
