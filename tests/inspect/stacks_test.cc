#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "tests/inspect/subject_process.h"

namespace poolwatch::test {
namespace {

using Stacks = WithSubject;

Json::Value frame_named(const Json::Value& group, const std::string& function) {
  for (const Json::Value& frame : group["frames"]) {
    if (frame["function"] == function) return frame;
  }
  return {};
}

/// Without the frames that only debug information gives.
Functions called_functions(const Json::Value& group) {
  Functions functions = workload_functions(group);
  std::erase(functions, "await_ledger");
  return functions;
}

class EachBuild : public WithSubject, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Stacks, EachBuild,
                         testing::Values("optimised", "frame_pointer", "unoptimised"),
                         [](const auto& build) { return build.param; });

TEST_P(EachBuild, BlockedThreadsShareOneWholeStack) {
  launch(GetParam());
  start("wait", 3, "noodle-house");

  const Json::Value group = blocked_group();

  EXPECT_EQ(called_functions(group), (Functions{"wait_for_reply", "settle_order"})) << group;
  EXPECT_FALSE(group.isMember("note")) << group;
  EXPECT_EQ(group["count"], 3);
  ASSERT_EQ(group["tasks"].size(), 3U);
  EXPECT_EQ(group["tasks"][0]["tag"], "noodle-house");
  EXPECT_GT(group["tasks"][0]["age_seconds"].asDouble(), 0);
  EXPECT_TRUE(std::filesystem::exists("/proc/" + std::to_string(subject->pid()) + "/task/" +
                                      group["tasks"][0]["thread_id"].asString()));
}

TEST_F(Stacks, ATaskThatEndsWhileItIsUnwoundKeepsItsTag) {
  launch();
  tell("relay brief");

  for (int seen = 0; seen < 10;) {
    const Json::Value process = stacks_when([](const auto& one) { return !one["groups"].empty(); });
    ASSERT_FALSE(process["groups"].empty());
    for (const Json::Value& group : process["groups"]) {
      EXPECT_EQ(group["tasks"][0]["tag"], "brief") << group;
      ++seen;
    }
  }
}

TEST_P(EachBuild, ARunningThreadHasAStack) {
  launch(GetParam());
  start("spin");

  const Functions expected = {"count_to", "burn_cpu"};
  const Json::Value group = stacks_when([&](const Json::Value& process) {
    return workload_functions(process["groups"][0]) == expected;
  })["groups"][0];

  EXPECT_EQ(workload_functions(group), expected) << group;
  EXPECT_EQ(group["state"], "running");
  EXPECT_FALSE(group.isMember("note")) << group;
}

TEST_P(EachBuild, ReturnAddressesOfEarlierCallsAreNotTakenForCallers) {
  launch(GetParam());
  start("old-frames");
  start("alloca");

  std::set<Functions> found;
  const std::set<Functions> expected = {{"wait_over_old_frames", "after_old_frames"},
                                        {"wait_over_alloca", "after_old_frames_with_alloca"}};
  const Json::Value process = stacks_when([&](const Json::Value& seen) {
    found = {workload_functions(seen["groups"][0]), workload_functions(seen["groups"][1])};
    return seen["groups"][0]["state"] == "blocked" && seen["groups"][1]["state"] == "blocked";
  });

  EXPECT_EQ(found, expected) << process;
}

TEST_P(EachBuild, AStackGoesOnThroughASignalHandler) {
  launch(GetParam());
  start("in-handler");

  const Json::Value group = blocked_group();

  const Functions functions = workload_functions(group);
  ASSERT_GE(functions.size(), 2U) << group;
  EXPECT_EQ(functions.front(), "wait_for_reply");
  EXPECT_EQ(functions.back(), "raise_and_wait_in_handler");
}

TEST_F(Stacks, DebugInformationGivesLinesAndInlinedCalls) {
  launch();
  start("wait");

  const Json::Value group = blocked_group();

  const auto source_of = [&](const std::string& function) {
    const Json::Value frame = frame_named(group, function);
    std::ifstream file(frame["file"].asString());
    std::string text;
    for (int line = 0; line < frame["line"].asInt(); ++line) std::getline(file, text);
    return text;
  };
  EXPECT_EQ(source_of("workload::await_ledger()"), "  wait_for_reply();") << group;
  EXPECT_EQ(source_of("workload::settle_order()"), "  await_ledger();") << group;
  EXPECT_EQ(frame_named(group, "workload::await_ledger()")["inlined"], true);
}

TEST_F(Stacks, WithoutAUsableLibdwFunctionsAreNamedAndANoteSaysWhatIsMissing) {
  const TempDir libraries;
  std::ofstream(libraries / "libdw.so.1") << "not a library";
  launch("optimised", kNeverStuck, "settle", {{"LD_LIBRARY_PATH", libraries.path()}});
  start("wait");

  const Json::Value group = blocked_group();

  EXPECT_EQ(workload_functions(group), (Functions{"wait_for_reply", "settle_order"}));
  EXPECT_FALSE(frame_named(group, "workload::settle_order()").isMember("line"));
  EXPECT_TRUE(agent.cli({"stacks", "settle"}).out.contains("note: no source lines: libdw.so.1"));
}

TEST_F(Stacks, AStrippedProgramGivesWhatAddr2lineNeeds) {
  const TempDir directory;
  const std::string whole = built("subject_optimised");
  ASSERT_TRUE(run({"strip", "-o", directory / "stripped", whole}).ok());
  launch(directory / "stripped");
  start("wait");

  const Json::Value group = blocked_group();

  EXPECT_EQ(workload_functions(group), Functions{});
  EXPECT_FALSE(group.isMember("note")) << group;
  Arguments lookup = {"addr2line", "--functions", "--inlines", "--demangle", "-e", whole};
  std::string build_id;
  for (const Json::Value& frame : group["frames"]) {
    if (frame["module"] != directory / "stripped") continue;
    lookup.push_back(frame["offset"].asString());
    build_id = frame["build_id"].asString();
  }
  EXPECT_TRUE(run({"readelf", "--notes", whole}).out.contains("Build ID: " + build_id + "\n"));
  const std::string names = run(lookup).out;
  EXPECT_TRUE(names.contains("wait_for_reply") && names.contains("settle_order")) << names;
  EXPECT_TRUE(agent.cli({"stacks", "settle"}).out.contains("stripped has build id " + build_id));
}

TEST_F(Stacks, NamesComeFromTheRunningProgramAfterItsFileIsReplaced) {
  const TempDir directory;
  std::filesystem::copy(built("subject_optimised"), directory / "service");
  launch(directory / "service");
  start("wait");
  std::filesystem::remove(directory / "service");
  std::filesystem::copy(built("subject_unoptimised"), directory / "service");

  EXPECT_EQ(called_functions(blocked_group()), (Functions{"wait_for_reply", "settle_order"}));
}

TEST_F(Stacks, ATaskThatHoldsTheDynamicLinkersLockDoesNotHoldUpTheAnswer) {
  launch();
  start("dlopen");
  ASSERT_TRUE(eventually([&] { return subject->err().contains("hanging"); }));

  const Json::Value group = blocked_group();

  EXPECT_EQ(workload_functions(group), Functions{"load_hanging_library"}) << group;
  subject.reset();
}

TEST_F(Stacks, AVeryDeepStackIsCutAndSaysSo) {
  launch();
  start("deep");

  const Json::Value group = blocked_group();

  EXPECT_GT(std::ranges::count(workload_functions(group), "recurse"), 120);
  EXPECT_EQ(group["note"], "the stack ends early: only its innermost 128 frames are read");
}

TEST_F(Stacks, AProbesThreadsHaveStacksToo) {
  launch();
  tell("probe wait");
  ASSERT_EQ(agent.await("poolwatch_agent_pools", {}, 2), 2);

  EXPECT_EQ(called_functions(blocked_group("probed")),
            (Functions{"wait_for_reply", "settle_order"}));
}

TEST_F(Stacks, IdleWorkersAreLeftOut) {
  launch();
  start("wait", 2);
  tell("release");

  EXPECT_EQ(agent.cli({"stacks", "settle"}).out, "settle (shop process 0): 0 busy threads\n");
}

TEST_F(Stacks, TheOldestOrTheBusiestThreadsCanBeChosen) {
  launch();
  start("wait", 1, "first");
  start("wait", 4, "later");
  start("spin", 1, "busy");

  const Json::Value oldest = stacks("?n=1");
  const Json::Value busiest = stacks("?n=1&order=busiest");

  EXPECT_EQ(oldest["busy_threads"], 6);
  ASSERT_EQ(oldest["groups"].size(), 1U);
  EXPECT_EQ(oldest["groups"][0]["count"], 1);
  EXPECT_EQ(oldest["groups"][0]["tasks"][0]["tag"], "first");
  EXPECT_EQ(busiest["groups"][0]["tasks"][0]["tag"], "busy");
  EXPECT_GT(busiest["groups"][0]["tasks"][0]["cpu_share"].asDouble(), 0);
  EXPECT_TRUE(agent.cli({"stacks", "settle", "-n", "3"}).out.contains("6 busy threads, 3 shown"));
}

TEST_F(Stacks, AStuckTasksStackIsKeptOnceAndOutlastsTheTask) {
  launch("optimised", /*stuck_ms=*/500);
  start("wait", 1, "first");
  stacks_when([](const Json::Value& process) { return !process["stuck"].empty(); });
  start("wait", 1, "second");
  stacks_when([](const Json::Value& process) { return process["stuck"][0]["count"] != 1; });
  tell("release");

  const Json::Value process = stacks();

  EXPECT_EQ(process["groups"].size(), 0U);
  ASSERT_EQ(process["stuck"].size(), 1U) << process;
  const Json::Value& kept = process["stuck"][0];
  EXPECT_EQ(called_functions(kept), (Functions{"wait_for_reply", "settle_order"}));
  EXPECT_EQ(kept["count"], 2);
  EXPECT_EQ(kept["tasks"][0]["tag"], "first");
  EXPECT_EQ(kept["tasks"][1]["tag"], "second");
  EXPECT_GE(kept["tasks"][0]["age_seconds"].asDouble(), 0.5);
  EXPECT_GT(kept["tasks"][0]["captured_seconds_ago"], kept["captured_seconds_ago"]);
  EXPECT_TRUE(agent.cli({"stacks", "settle"}).out.contains("ago: 2 stuck tasks, blocked"));
}

TEST_F(Stacks, SymbolsAndTagsStayTextInTheTerminal) {
  launch();
  start("odd", 1, "\x1b[2J\xff\r");
  blocked_group();

  const Outcome outcome = agent.cli({"stacks", "settle"});

  EXPECT_TRUE(outcome.out.contains(R"(tag \x1b[2J\xff\x0d)")) << outcome;
  EXPECT_TRUE(outcome.out.contains(R"(&;\x1b)")) << outcome;
  EXPECT_EQ(outcome.out.find_first_of("\x1b\xff\r"), std::string::npos);
}

TEST_F(Stacks, TheOneLockExampleShowsItsThreadsInTheFunctionThatHoldsTheLock) {
  const ChildProcess example({built("one_lock")}, agent.client_environment("example"));
  ASSERT_EQ(agent.await("poolwatch_agent_pools", {}, 1), 1);
  // Under a sanitizer, a crowded machine takes minutes to start them all.
  constexpr int kMost = kSanitized ? 100 : 900;

  const Json::Value most = stacks_when(
      [](const Json::Value& process) { return process["groups"][0]["count"].asInt() > kMost; }, "",
      "rates")["groups"][0];

  EXPECT_GT(most["count"].asInt(), kMost);
  EXPECT_EQ(most["state"], "blocked");
  EXPECT_TRUE(frame_named(most, "RateCache::rate_for(int)")) << most["frames"];
  EXPECT_TRUE(agent.cli({"stacks", "rates"}).out.contains("pthread_mutex_lock"));
}

}  // namespace
}  // namespace poolwatch::test
