// Looking at an application's threads must not change what they do.

#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>

#include "tests/inspect/subject_process.h"

namespace poolwatch::test {
namespace {

class InspectedHost : public WithSubject {
 protected:
  std::future<HttpResponse> begin_long_profile() {
    auto response = std::async(std::launch::async, [this] { return profile("seconds=60"); });
    EXPECT_TRUE(eventually([&] { return tell("handler") == 2; }));
    return response;
  }

  /// The first group of a running thread.
  Json::Value running_group() const {
    Json::Value found;
    stacks_when([&](const Json::Value& process) {
      for (const Json::Value& group : process["groups"]) {
        if (group["state"] == "running") found = group;
      }
      return !found.isNull();
    });
    return found;
  }

  std::string proc(const std::string& name) const {
    return "/proc/" + std::to_string(subject->pid()) + "/" + name;
  }

  long resident_kib() const {
    std::ifstream status(proc("status"));
    std::string word;
    while (status >> word && word != "VmRSS:") continue;
    status >> word;
    return std::stol(word);
  }
};

TEST_F(InspectedHost, NoCallFailsOrReturnsEarly) {
  launch();
  start("waits", 2);
  start("wait");

  // It proves something only if the threads were signalled.
  EXPECT_TRUE(eventually([&] {
    stacks();
    return profile("seconds=2&format=folded").body.contains("count_to;[running]");
  }));

  EXPECT_GT(tell("calls"), 10);
  EXPECT_EQ(tell("disturbed"), 0);
}

TEST_F(InspectedHost, AThreadThatUnmasksSignalsOnlyInPpollIsNotSignalled) {
  launch();
  start("masked-loop", 4);

  for (int i = 0; i < 3; ++i) stacks();
  const std::string folded = profile("seconds=1&format=folded").body;

  // On a crowded machine it is seen only as it wakes in ppoll, and its own mask never shows.
  EXPECT_TRUE(folded.contains("[running, no stack: ")) << folded;
  EXPECT_FALSE(folded.contains("[running]")) << folded;
  EXPECT_EQ(tell("disturbed"), 0);
}

TEST_F(InspectedHost, AMaskedSignalGivesNoStack) {
  launch();
  start("masked-spin");

  EXPECT_TRUE(eventually([&] {
    return agent.cli({"stacks", "settle"})
        .out.contains("\n1 thread, running, no stack: the thread masks SIGURG\n");
  }));
}

TEST_F(InspectedHost, AClaimedSignalIsLeftAlone) {
  launch();
  tell("claim");
  start("spin");
  start("wait");

  const Json::Value group = running_group();
  const std::string folded = profile("seconds=0.3&format=folded").body;

  EXPECT_EQ(group["note"], "running, no stack: the application has claimed SIGURG");
  EXPECT_EQ(group["frames"].size(), 0U);
  EXPECT_TRUE(folded.contains("wait_for_reply")) << folded;
  EXPECT_EQ(tell("handler"), 1);
  EXPECT_EQ(tell("signals"), 0);
}

TEST_F(InspectedHost, ASignalThatIsClaimedDuringAProfileStaysClaimed) {
  launch();
  start("spin");
  auto response = begin_long_profile();

  tell("claim");
  agent.stop(SIGKILL);
  EXPECT_NE(response.get().status, 200);
  agent.start();
  ASSERT_EQ(agent.await("poolwatch_agent_pools", {}, 1), 1);

  EXPECT_EQ(running_group()["note"], "running, no stack: the application has claimed SIGURG");
  EXPECT_EQ(tell("handler"), 1);
}

TEST_F(InspectedHost, AStuckTaskThatRunsIsNotSignalledUnasked) {
  launch("optimised", /*stuck_ms=*/100);
  start("spin");

  const Json::Value process =
      stacks_when([](const Json::Value& seen) { return !seen["stuck"].empty(); });

  EXPECT_EQ(process["stuck"][0]["note"],
            "running, no stack: running threads are sampled only on request");
}

TEST_F(InspectedHost, NoHandlerTimerOrFileIsLeftAfterwards) {
  launch();
  start("spin");
  const auto descriptors = [&] {
    return std::distance(std::filesystem::directory_iterator(proc("fd")), {});
  };
  const auto before = descriptors();
  EXPECT_EQ(tell("handler"), 0);

  running_group();
  ASSERT_EQ(profile("seconds=0.3").status, 200);

  EXPECT_EQ(tell("handler"), 0);
  EXPECT_EQ(std::ifstream(proc("timers")).get(), EOF);
  EXPECT_TRUE(eventually([&] { return descriptors() <= before; }));
}

TEST_F(InspectedHost, AfterSetuidItSaysWhatIsUnavailable) {
  // LeakSanitizer needs to trace the process, which setuid forbids.
  launch("optimised", kNeverStuck, "settle", {{"ASAN_OPTIONS", "detect_leaks=0"}});
  ASSERT_EQ(tell("setuid"), 0);
  start("wait");

  const Json::Value group = blocked_group();
  start("spin");

  EXPECT_TRUE(group["note"].asString().contains("blocked, no stack")) << group;
  EXPECT_TRUE(group["note"].asString().contains("after setuid")) << group;
  EXPECT_TRUE(eventually([&] { return running_group()["frames"].size() > 2; }));
}

TEST_F(InspectedHost, AProfileEndsWhenItsAgentStops) {
  launch();
  start("spin");
  auto response = begin_long_profile();

  EXPECT_TRUE(agent.stop(SIGTERM).ok());

  EXPECT_NE(response.get().status, 200);
  EXPECT_TRUE(eventually([&] { return tell("handler") == 0; }));
}

TEST_F(InspectedHost, ItMayForkAndExitDuringAProfile) {
  launch();
  start("spin");
  auto response = begin_long_profile();

  // The sanitizers' own locks are not safe across a fork from a process with threads.
  for (int i = 0; i < (kSanitized ? 0 : 5); ++i) EXPECT_EQ(tell("fork"), 7);
  subject->write("exit\n");

  EXPECT_EQ(response.get().status, 504);
}

TEST_F(InspectedHost, TwoThousandThreadsFitAndTheMemoryIsGivenBack) {
  // A sanitizer's own memory for a thread is many times ours.
  const int threads = kSanitized ? 200 : 2000;
  launch("frame_pointer");
  // With the longest tag, so that the answer comes in parts.
  start("wait", threads, std::string(63, 't'));
  const long before = resident_kib();

  const Json::Value group = blocked_group();
  for (int i = 0; i < 3; ++i) ASSERT_EQ(profile("seconds=0.2").status, 200);

  EXPECT_EQ(group["count"], threads);
  EXPECT_EQ(group["tasks"].size(), static_cast<unsigned>(threads));
  EXPECT_TRUE(kSanitized || eventually([&] { return resident_kib() - before < 6 * 1024; }))
      << resident_kib() - before << " KiB more";
}

}  // namespace
}  // namespace poolwatch::test
