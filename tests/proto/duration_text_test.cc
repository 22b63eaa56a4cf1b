#include "proto/duration_text.h"

#include <gtest/gtest.h>

#include <random>

namespace poolwatch::contract {
namespace {

using namespace std::chrono_literals;

TEST(DurationText, ReadsWhatPeopleWrite) {
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("0.25d"), 6h);
  EXPECT_EQ(parse_duration("7us"), 7us);
  EXPECT_EQ(parse_duration("7µs"), 7us);
}

TEST(DurationText, RefusesWhatIsAmbiguousOrMalformed) {
  for (const char* text : {"", "30", "s", "-1s", "1x", "30m1h", "1s1s", "1h30", "1.2.3s", "1e3s"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(DurationText, RefusesWhatWouldOverflow) {
  EXPECT_EQ(parse_duration("9223372036854775807ns"), std::chrono::nanoseconds::max());
  for (const char* text : {"9223372036854775808ns", "106752d", "106751d24h", "106751.999d"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(DurationText, WritesTheLargestUnitsFirst) {
  EXPECT_EQ(format_duration(0s), "0s");
  EXPECT_EQ(format_duration(90min), "1h30m");
  EXPECT_EQ(format_duration(1500ms), "1s500ms");
  EXPECT_EQ(format_duration(-61s), "-1m1s");
}

TEST(DurationText, ReadsBackWhatItWrites) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::chrono::nanoseconds duration(random() >> (1 + i % 63));
    ASSERT_EQ(parse_duration(format_duration(duration)), duration);
  }
}

}  // namespace
}  // namespace poolwatch::contract
