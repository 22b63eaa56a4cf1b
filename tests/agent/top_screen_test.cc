#include "agent/cli/top_screen.h"

#include "agent/safe_text.h"
#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

Json::Value top_pools() {
  return json(R"({"pools": [
      {"pool": "结算结算结算结算结算结算结算结算-7", "application": "shop", "process_index": 0,
       "state": "rejecting", "severity": "critical", "active": 1234, "max_threads": 5678,
       "queued": 400, "queue_capacity": 400, "rejected_per_second": 0.01,
       "limited_per_second": 25, "degradation_level": 2, "overloaded": true,
       "layers": [{"name": "policy"}, {"name": "schedule", "preset": "\u001b[2J"}, {"name": "autotune"}],
       "breakers": [{"breaker": "maps", "state": "half_open", "window_calls": 10, "window_errors": 9},
                    {"breaker": "pay", "state": "closed"}]},
      {"pool": "\u001b[2Jio", "application": "shop", "process_index": 1,
       "state": "not_reporting", "severity": "critical", "breakers": [{"breaker": "maps"}]}]})")
      ["pools"];
}

std::string without_styles(std::string line) {
  for (std::size_t at = 0; (at = line.find("\x1b[")) != std::string::npos;) {
    const std::size_t end = line.find_first_not_of("0123456789;", at + 2);
    EXPECT_EQ(line[end], 'm');
    line.erase(at, end + 1 - at);
  }
  return line;
}

TEST(TopScreen, FitsAnySizeAndNeverCutsANumber) {
  const Json::Value pools = top_pools();
  for (std::size_t columns = 1; columns < 170; ++columns) {
    for (const std::size_t height : {1U, 4U, 7U}) {
      const std::vector<std::string> lines = top_screen(pools, {.size = {columns, height}});
      ASSERT_EQ(lines.size(), height);
      for (const std::string& line : lines) EXPECT_LE(display_width(without_styles(line)), columns);
      if (height == 7 && lines[2].contains("ACTIVE")) {
        EXPECT_TRUE(holds(lines[3], "1234/5678"));
        EXPECT_TRUE(holds(lines[3], "-7"));
      }
    }
  }
}

TEST(TopScreen, ShowsNeitherTheAbsentNorTheSmallAsZero) {
  const std::vector<TableRow> rows = top_rows(top_pools());
  EXPECT_EQ(rows[1][7], "<0.1");
  EXPECT_EQ(rows[2], (TableRow{"not reporting", "\\x1b[2Jio", "shop#1", "-", "-", "-", "-", "-",
                               "-", "-", "-", "-", "-", "-"}));
}

TEST(TopScreen, ShowsLimitsBreakersAndLayersOnlyWhereThereAreAny) {
  const TableRow row = top_rows(top_pools())[1];
  EXPECT_EQ(TableRow(row.end() - 3, row.end()),
            (TableRow{"25", "maps half open 9/10 +1",
                      "level 2, overloaded, schedule:\\x1b[2J, autotune"}));
  EXPECT_TRUE(holds(top_screen(top_pools(), {.size = {200, 5}})[2], "BREAKERS"));
  EXPECT_FALSE(holds(top_screen(top_pools(), {.size = {200, 5}, .first = 1})[2], "BREAKERS"));
}

TEST(TopScreen, ShowsTheTroubleInPlaceOfOldNumbers) {
  std::string screen;
  for (const std::string& line : top_screen(top_pools(), {.size = {}, .trouble = "it is gone"})) {
    screen += line;
  }
  EXPECT_TRUE(holds(screen, "it is gone"));
  EXPECT_FALSE(holds(screen, "1234"));
}

}  // namespace
}  // namespace poolwatch::agent
