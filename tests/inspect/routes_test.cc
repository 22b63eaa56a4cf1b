#include <csignal>
#include <future>

#include "tests/inspect/subject_process.h"

namespace poolwatch::test {
namespace {

using InspectRoutes = WithSubject;

TEST_F(InspectRoutes, ABadParameterIsNamed) {
  launch();
  const auto expect = [&](const std::string& target, int status, const std::string& cause) {
    const HttpResponse response = agent.api("GET", "/api/v1/pools/" + target);
    EXPECT_EQ(response.status, status) << target;
    EXPECT_TRUE(response.json()["error"].asString().contains(cause)) << response.body;
  };

  expect("nobody/stacks", 404, "nobody");
  expect("settle/stacks?n=0", 400, "n must be");
  expect("settle/stacks?n=-1", 400, "n must be");
  expect("settle/stacks?n=1&n=2", 400, "repeated");
  expect("settle/stacks?order=newest", 400, "oldest or busiest");
  expect("settle/stacks?seconds=1", 400, "use n, order, application");
  for (const std::string seconds : {"0", "61", "nan", "", "1m1"}) {
    expect("settle/profile?seconds=" + seconds, 400, "from 0.1 to 60");
  }
  expect("settle/profile?format=png", 400, "svg, folded or json");
}

TEST_F(InspectRoutes, ProfilesLeaveRoomForAResizeAndForStacks) {
  launch();
  start("wait");
  // More than the API has threads.
  std::vector<std::future<long>> profiles(20);
  std::atomic<int> refused = 0;
  for (auto& one : profiles) {
    one = std::async(std::launch::async, [&] {
      const long status = profile("seconds=60").status;
      if (status == 409) ++refused;
      return status;
    });
  }
  EXPECT_TRUE(eventually([&] { return refused == 16; }));

  EXPECT_TRUE(agent.cli({"resize", "settle", "--max", "7"}).ok());
  EXPECT_EQ(stacks()["busy_threads"], 1);

  agent.stop(SIGTERM);
  for (auto& one : profiles) EXPECT_NE(one.get(), 200);
}

TEST_F(InspectRoutes, EveryProcessAnswersAndOneThatEndsIsNamed) {
  launch();
  start("wait", 2);
  ChildProcess other({built("subject_optimised")}, agent.client_environment("shop"));
  other.write("pool settle 100000 start spin 1 \"\"\n");
  ASSERT_EQ(agent.await("threadpool_active_threads", {}, 3), 3);

  EXPECT_EQ(stacks("?process_index=1")["busy_threads"], 1);
  const std::string both = profile("seconds=0.2&format=folded").body;
  EXPECT_TRUE(both.contains("[blocked]") && both.contains("[running")) << both;

  other.freeze();
  start("spin");
  auto response = std::async(std::launch::async, [&] { return profile("seconds=2&format=json"); });
  EXPECT_TRUE(eventually([&] { return tell("handler") == 2; }));
  other.stop(SIGKILL);

  const Json::Value processes = response.get().json()["processes"];
  EXPECT_GT(processes[0]["rounds"].asInt(), 0);
  EXPECT_TRUE(processes[1]["error"].asString().contains("process 1 did not answer"));
}

}  // namespace
}  // namespace poolwatch::test
