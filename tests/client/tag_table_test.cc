#include "client/src/measure/tag_table.h"

#include <gtest/gtest.h>

#include <random>

#include "client/src/measure/peak_window.h"

namespace poolwatch::internal {
namespace {

using namespace std::chrono_literals;

class TagTableTest : public ::testing::Test {
 protected:
  TagTableTest() { table.set_capacity(20); }

  void add(const std::string& tag, const TagCounts& counts) {
    table.add(tag, std::hash<std::string_view>()(tag), counts);
  }

  std::optional<TagCounts> named(const std::string& tag) const {
    for (const auto& [name, counts] : table.snapshot().named) {
      if (name == tag) return counts;
    }
    return std::nullopt;
  }

  TagTable table;
};

TEST_F(TagTableTest, TheFirstTagsAreNamedAndTheRestShareOneExactCount) {
  EXPECT_FALSE(table.snapshot().others);
  for (int i = 0; i < 1000; ++i) add("t" + std::to_string(i), {.ok = 1, .rejected = 1});
  EXPECT_EQ(table.snapshot().named.size(), 20);
  EXPECT_EQ(named("t19")->ok, 1);
  EXPECT_EQ(table.snapshot().others->rejected, 980);
}

TEST_F(TagTableTest, ALateTagWithAFifthOfTheRejectionsIsNamedAmongAHundredThousand) {
  // The places are held by tags that each have a real share of everything.
  for (int i = 0; i < 20; ++i)
    add("big" + std::to_string(i), {.failed = 100, .rejected = 1000, .busy_seconds = 50});
  for (int i = 0; i < 100'000; ++i) add("t" + std::to_string(i), {.rejected = 1});
  for (int i = 0; i < 30'000; ++i) add("late", {.rejected = 1});
  ASSERT_TRUE(named("late"));
  EXPECT_GT(named("late")->rejected, 15'000);
  EXPECT_LT(named("late")->rejected, 30'000) << "it counts from when it is named";
  EXPECT_EQ(table.snapshot().named.size(), 20);
}

TEST_F(TagTableTest, AHeavyUserOfTimeOrSourceOfErrorsIsNamedToo) {
  for (int i = 0; i < 100; ++i) add("t" + std::to_string(i), {.ok = 1, .busy_seconds = 0.01});
  add("slow", {.ok = 1, .busy_seconds = 1});
  add("broken", {.failed = 10});
  EXPECT_TRUE(named("slow"));
  EXPECT_TRUE(named("broken"));
}

TEST_F(TagTableTest, UnderChurnNoCountFallsAndNoneIsInvented) {
  std::mt19937 random(5);
  std::map<std::string, std::uint64_t> truth;
  std::map<std::string, std::uint64_t> exported;
  std::uint64_t all = 0;
  TimePoint now;
  for (int second = 0; second < 500; ++second) {
    table.age(now += 1s);
    const std::string hot = "t" + std::to_string(random() % 60);
    for (int i = 0; i < 100; ++i, ++all) {
      const std::string tag = i % 2 == 0 ? hot : "t" + std::to_string(random() % 5000);
      add(tag, {.rejected = 1});
      ++truth[tag];
      if (const auto counts = named(tag)) {
        ASSERT_GT(counts->rejected, exported[tag]);
        ASSERT_LE(counts->rejected, truth[tag]);
        exported[tag] = counts->rejected;
      }
    }
  }
  EXPECT_GT(exported.size(), 40) << "the names did change";
  std::uint64_t counted = table.snapshot().others->rejected;
  for (const auto& [tag, count] : exported) counted += count;
  EXPECT_EQ(counted, all);
}

TEST(Tag, LongOnesStayDistinctAndWholeCharacters) {
  std::string chinese;
  for (int i = 0; i < 40; ++i) chinese += "商";
  EXPECT_NE(Tag(chinese + "a").view(), Tag(chinese + "b").view());
  EXPECT_EQ(Tag(chinese).view().find('~') % 3, 0);
  EXPECT_EQ(Tag(std::string(63, 'x')).view(), std::string(63, 'x'));
}

TEST(PeakWindow, KeepsABurstForAMinute) {
  PeakWindow window;
  window.record(TimePoint(100s), {.active = 9, .queued = 1});
  for (auto second = 100s; second <= 160s; ++second)
    window.record(TimePoint(second), {.active = 1, .queued = 2});
  EXPECT_EQ(window.peak(TimePoint(160s)).active, 9);
  EXPECT_EQ(window.peak(TimePoint(160s)).queued, 2);
  EXPECT_EQ(window.peak(TimePoint(161s)).active, 1);
  EXPECT_EQ(window.peak(TimePoint(999s)).active, 0);
}

}  // namespace
}  // namespace poolwatch::internal
