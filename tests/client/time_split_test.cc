#include "client/src/measure/time_split.h"

#include <gtest/gtest.h>

namespace poolwatch::internal {
namespace {

TEST(TimeSplit, BusyTimeWaitsForALookAndIsThenDividedWhole) {
  TimeSplit split;
  EXPECT_EQ(split.divide(4).total(), 0);
  split.add_looks({.cpu = 30, .blocked = 10});
  EXPECT_DOUBLE_EQ(split.divide(8).cpu, 6);
  EXPECT_DOUBLE_EQ(split.divide(20).total(), 8);
}

TEST(TimeSplit, EnoughNewLooksReplaceTheOldAndAFewOnlyJoinThem) {
  TimeSplit split;
  split.add_looks({.cpu = 100});
  split.divide(1);
  split.add_looks({.blocked = 4});
  EXPECT_DOUBLE_EQ(split.divide(2).blocked, 0.25);
  split.add_looks({.on_mutex = 100});
  EXPECT_DOUBLE_EQ(split.divide(3).on_mutex, 1);
}

}  // namespace
}  // namespace poolwatch::internal
