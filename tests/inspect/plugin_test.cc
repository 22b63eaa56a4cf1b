#include <future>

#include "tests/inspect/subject_process.h"

namespace poolwatch::test {
namespace {

using InspectedPlugin = WithSubject;

TEST_F(InspectedPlugin, HasStacksAndMayBeUnloadedDuringAProfile) {
  ChildProcess host({built("unloading_host")}, agent.client_environment("shop"));
  ASSERT_EQ(agent.await("threadpool_active_threads", {}, 1), 1);
  EXPECT_TRUE(
      eventually([&] { return agent.cli({"stacks", "settle"}).out.contains("spin_in_plugin"); }));

  auto response = std::async(std::launch::async, [this] { return profile("seconds=60"); });
  const Outcome outcome = host.wait();

  EXPECT_TRUE(outcome.ok()) << outcome;
  EXPECT_EQ(response.get().status, 504);
}

}  // namespace
}  // namespace poolwatch::test
