#include <filesystem>
#include <fstream>

#include "tests/inspect/subject_process.h"

namespace poolwatch::test {
namespace {

std::string contents_of(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

double thread_seconds(const Json::Value& profile, const std::string& state) {
  double seconds = 0;
  for (const Json::Value& stack : profile["stacks"]) {
    if (stack["state"] == state) seconds += stack["thread_seconds"].asDouble();
  }
  return seconds;
}

using Profile = WithSubject;

TEST_F(Profile, FindsBothASpinningAndABlockedFunction) {
  launch();
  start("spin");
  start("wait", 3);
  const TempDir directory;

  const Outcome outcome =
      agent.cli({"profile", "settle", "--seconds", "2", "--output", directory / "lunch.svg"});

  ASSERT_TRUE(outcome.ok()) << outcome;
  EXPECT_TRUE(outcome.err.contains(" of 2 s\n")) << outcome;
  EXPECT_TRUE(outcome.out.contains("Wrote " + directory / "lunch.svg")) << outcome;
  const std::string folded = contents_of(directory / "lunch.folded");
  EXPECT_TRUE(folded.contains("workload::count_to;[running] ")) << folded;
  EXPECT_TRUE(folded.contains("workload::await_ledger;workload::wait_for_reply;")) << folded;
  const std::string graph = contents_of(directory / "lunch.svg");
  EXPECT_TRUE(graph.contains(">workload::burn_cpu&#10;"));
  EXPECT_TRUE(graph.contains(">workload::wait_for_reply&#10;"));
}

TEST_F(Profile, WeighsEveryBusyThreadByTheWallClock) {
  launch();
  start("wait", 3);
  blocked_group();
  start("spin");

  const Json::Value found = profile("seconds=1&format=json").json();

  const double seconds = found["seconds"].asDouble();
  EXPECT_GE(seconds, 1);
  EXPECT_NEAR(thread_seconds(found, "blocked") / seconds, 3, 0.1) << found;
  EXPECT_NEAR(thread_seconds(found, "running") / seconds, 1, 0.1) << found;
}

TEST_F(Profile, NamesAndSymbolsStayTextInTheGraph) {
  POOLWATCH_NEEDS_PROGRAM("xmllint");
  const std::string pool = "</title><script>'\"&\x01\xef\xbf\xbf]]>";
  launch("optimised", kNeverStuck, pool);
  start("odd");

  const Outcome graph = agent.cli({"profile", pool, "--seconds", "0.3", "--output", "-"});

  ASSERT_TRUE(graph.ok()) << graph;
  const auto query = [&](const char* xpath) {
    return run({"xmllint", "--nonet", "--xpath", xpath, "-"}, {}, graph.out).out;
  };
  EXPECT_EQ(query("count(//*[local-name()='script'])"), "1\n") << graph;
  EXPECT_TRUE(query("string(//*[@class='heading'])").contains(R"(</title><script>'"&\x01)"));
  EXPECT_TRUE(query("string(//*[local-name()='g'])").contains(R"(&;\x1b)"));
}

TEST_F(Profile, OfAnIdlePoolSaysSo) {
  launch();

  EXPECT_TRUE(profile("seconds=0.1").body.contains("No thread was seen in a task"));
  const Outcome outcome = agent.cli({"profile", "settle", "--seconds", "0.1", "--folded", "-"});
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(outcome.err.contains("settle: no thread was seen in a task")) << outcome;
}

TEST_F(Profile, ThatCannotBeWrittenOrTakenFailsAtOnceAndLosesNoFile) {
  launch();
  const TempDir directory;
  std::ofstream(directory / "old.svg") << "kept";

  const Outcome unwritable =
      agent.cli({"profile", "settle", "--seconds", "60", "--output", directory / "no/such.svg"});
  const Outcome unknown = agent.cli({"profile", "nobody", "--output", directory / "old.svg"});

  EXPECT_EQ(unwritable.status, 1);
  EXPECT_TRUE(unwritable.err.contains("No such file or directory")) << unwritable;
  EXPECT_FALSE(unwritable.err.contains("Sampling"));
  EXPECT_EQ(unknown.status, 1);
  EXPECT_EQ(contents_of(directory / "old.svg"), "kept");
  EXPECT_FALSE(std::filesystem::exists(directory / "old.folded"));
}

}  // namespace
}  // namespace poolwatch::test
