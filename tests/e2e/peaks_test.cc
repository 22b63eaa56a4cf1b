#include <csignal>
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>

#include "tests/e2e/scripted_process.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

class Peaks : public testing::Test {
 protected:
  Peaks() {
    std::ofstream(directory / "policy.yaml") << R"(
      presets: {wide: {pools: [{pool: settle, core_threads: 6, max_threads: 6}]}}
      degradation: [{level: 2, queue_above: 80%, for: 0, recover_after: 1h, presets: wide}])";
    agent.start();
    shop.create("settle", 1, 100);
    await_pools(agent, 1);
  }

  bool reaches_level(std::int64_t level) {
    return eventually([&] { return shop.tell("process").at("level") == level; });
  }

  TempDir directory;
  RunningAgent agent{{.flags = {"--policy", directory / "policy.yaml"}, .at_once = false}};
  ScriptedProcess shop{agent};
};

TEST_F(Peaks, AFullQueueDegradesTheProcessAndANewAgentCarriesOn) {
  shop.offer("hold", "settle", 100);
  EXPECT_TRUE(reaches_level(2));
  EXPECT_EQ(shop.await("settle", "max_threads", 6), 6);
  shop.tell("release");
  agent.crash_and_restart();
  EXPECT_TRUE(eventually([&] { return agent.cli({"degrade"}).out.contains("wide"); }));
  EXPECT_EQ(agent.await("threadpool_degradation_level", {}, 2), 2);
  EXPECT_EQ(agent.await("threadpool_config_changes_total", {{"source", "degradation"}}, 1), 1);
}

TEST_F(Peaks, ALevelAndItsSettingsEndWithoutTheAgent) {
  ASSERT_EQ(agent.await("threadpool_degradation_level", {}, 0), 0);
  ASSERT_TRUE(agent.cli({"degrade", "2", "--for", "2s"}).ok());
  agent.stop(SIGKILL);
  EXPECT_TRUE(reaches_level(0));
  EXPECT_EQ(shop.await("settle", "max_threads", 1), 1);
  agent.start();
  EXPECT_EQ(agent.await("threadpool_config_changes_total", {{"source", "expiry"}}, 1), 1);
}

TEST_F(Peaks, ALevelByHandIsTakenBeneathTheApplicationsOwn) {
  shop.tell("degrade 3");
  ASSERT_EQ(agent.await("threadpool_degradation_level", {}, 3), 3);
  ASSERT_TRUE(agent.cli({"degrade", "2"}).ok());
  EXPECT_EQ(shop.await("settle", "max_threads", 6), 6);
  EXPECT_EQ(shop.tell("degrade 0").at("level"), 2);
}

TEST_F(Peaks, AScheduleStartsThreadsAndAutotuneKeepsThem) {
  const auto put_policy = [&](const std::string& schedules) {
    std::ofstream(directory / "next.yaml") << R"(
      pools: [{pool: settle, autotune: {min_threads: 1, max_threads: 4}}]
      presets: {wide: {pools: [{pool: settle, core_threads: 6, max_threads: 12}]}}
      schedules: )" << schedules;
    std::filesystem::rename(directory / "next.yaml", directory / "policy.yaml");
  };
  put_policy("[{name: always, zone: UTC, times: 00:00-24:00, presets: wide}]");
  // The range would take it down to 4, and no task has asked for a thread.
  EXPECT_EQ(agent.await("threadpool_autotune_threads", {}, 6), 6);
  EXPECT_EQ(shop.await("settle", "max_threads", 6), 6);
  EXPECT_EQ(shop.await("settle", "threads", 6), 6);
  put_policy("[]");
  EXPECT_TRUE(eventually([&] { return shop.read("settle", "threads") <= 4; }));
}

TEST_F(Peaks, APresetAndAForecastSizeARealPool) {
  ASSERT_TRUE(agent.cli({"preset", "wide"}).ok());
  EXPECT_EQ(shop.read("settle", "max_threads"), 6);
  EXPECT_NE(agent.cli({"presets"}).out.find("manual"), std::string::npos);
  ASSERT_TRUE(agent.cli({"preset", "wide", "--reset"}).ok());
  EXPECT_EQ(shop.read("settle", "max_threads"), 1);

  shop.complete("settle", 50);
  ASSERT_TRUE(
      agent.cli({"forecast", "settle", "--rate", "1000000000", "--for", "1h", "--max", "2"}).ok());
  EXPECT_EQ(agent.await("threadpool_forecast_tasks_per_second", {}, 1e9), 1e9);
  EXPECT_TRUE(
      eventually([&] { return agent.cli({"schedules", "--json"}).out.contains("\"limited\""); }));
}

}  // namespace
}  // namespace poolwatch::test
