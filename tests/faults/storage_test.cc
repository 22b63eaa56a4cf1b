// What can happen to the agent's files.
#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "tests/faults/scene.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

namespace fs = std::filesystem;
using Reasons = std::vector<std::string>;

/// The state directory is on a small tmpfs. A shell in a private mount namespace holds it, and
/// others reach it through that shell's root.
class SmallDisk : public testing::Test {
 protected:
  void SetUp() override {
    if (!run({"unshare", "--map-root-user", "--mount", "true"}).ok()) {
      GTEST_SKIP() << "this user cannot make namespaces";
    }
    holder_.emplace(Arguments{"unshare", "--map-root-user", "--mount", "sh"});
    mount("-t tmpfs -o size=256k tmpfs");
    const std::string disk = "/proc/" + std::to_string(holder_->pid()) + "/root" + point_.path();
    filler = disk + "/filler";
    fs::create_directory(disk + "/state");
    fs::create_directory_symlink(disk + "/state", scene.agent.state_dir());
    scene.agent.start();
    scene.add_process();
    ASSERT_EQ(scene.resize(4, R"(, "reason": "before")").json()["stored"], true);
  }

  /// Again and again, because a file that is open for writing keeps the disk from going read-only.
  void mount(const std::string& arguments) {
    ASSERT_TRUE(eventually([&] {
      holder_->write("mount " + arguments + " '" + point_.path() + "'; echo $?\n");
      return holder_->read_line() == "0";
    })) << holder_->err();
  }

  void expect_change_from_memory(const std::string& cause) {
    const Json::Value answer = scene.resize(8, R"(, "reason": "during")").json();
    EXPECT_EQ(answer["stored"], false) << answer;
    EXPECT_TRUE(answer["warning"].asString().contains(cause)) << answer;
    scene.expect_threads(8);
    EXPECT_TRUE(scene.shows("poolwatch_agent_state_healthy", 0));
  }

  void expect_all_stored_after_all() {
    EXPECT_TRUE(scene.shows("poolwatch_agent_state_healthy", 1));
    scene.agent.crash_and_restart();
    scene.add_process();
    scene.expect_threads(8);
    EXPECT_EQ(scene.logged_reasons(), (Reasons{"before", "during"}));
    scene.expect_good_end();
  }

  std::string filler;
  Scene scene{{.at_once = false}};

 private:
  TempDir point_;
  std::optional<ChildProcess> holder_;
};

TEST_F(SmallDisk, WhenFullKeepsWhatItHadAndCatchesUp) {
  scene.agent.stop(SIGKILL);
  fs::remove(scene.agent.state_dir() + "/endpoints.json");
  std::ofstream(filler) << std::string(std::size_t{1} << 20, 'x');
  scene.agent.start();
  scene.expect_threads(4);
  expect_change_from_memory("No space left on device");

  fs::remove(filler);
  expect_all_stored_after_all();
}

TEST_F(SmallDisk, WhenReadOnlyKeepsWhatItHadAndCatchesUp) {
  mount("-o remount,ro -t tmpfs --options-source disable tmpfs");
  scene.agent.crash_and_restart();
  scene.expect_threads(4);
  expect_change_from_memory("Read-only file system");

  mount("-o remount,rw -t tmpfs --options-source disable tmpfs");
  expect_all_stored_after_all();
}

TEST(Storage, WithEveryFileCorruptTheCountsCarryOnAndTheLogSaysWhatWasUndone) {
  Scene scene;
  scene.add_process().complete("settle", 100);
  ASSERT_EQ(scene.resize(8).status, 200);
  scene.expect_threads(8);
  scene.agent.stop(SIGTERM);
  for (const auto& file : fs::directory_iterator(scene.agent.state_dir())) {
    // As after a power cut: the right length, and zeros from some point on.
    const std::uintmax_t size = file.file_size();
    fs::resize_file(file, size / 2);
    fs::resize_file(file, size);
  }
  scene.agent.start();

  scene.expect_threads(Scene::kCodeThreads);
  EXPECT_TRUE(scene.shows("poolwatch_agent_state_healthy", 0));
  EXPECT_TRUE(fs::exists(scene.agent.state_dir() + "/overrides.json.damaged-1"));
  Json::Value log;
  EXPECT_TRUE(eventually(
      [&] { return !(log = scene.agent.api("GET", "/api/v1/changes").json()["changes"]).empty(); },
      10s));
  EXPECT_EQ(log[0]["action"], "restore") << log;
  EXPECT_EQ(log[0]["settings"]["max_threads"], parse_json(R"({"before": 8, "after": 2})"));
  EXPECT_EQ(scene.resize(6).json()["stored"], true);
  scene.expect_good_end();
}

TEST(Storage, TheSocketAndTheStateComeBackWhenACleanerTakesTheirDirectory) {
  Scene scene;
  scene.add_process();
  ASSERT_EQ(scene.resize(8, R"(, "reason": "before")").status, 200);

  scene.agent.process().freeze();
  fs::remove_all(fs::path(scene.agent.socket()).parent_path());
  scene.agent.process().thaw();
  scene.add_process();
  scene.expect_threads(8);

  ASSERT_TRUE(eventually([&] {
    return fs::exists(scene.agent.state_dir() + "/overrides.json") &&
           fs::exists(scene.agent.state_dir() + "/changes.json");
  }));
  scene.agent.crash_and_restart();
  scene.expect_threads(8);
  EXPECT_EQ(scene.logged_reasons(), Reasons{"before"});
  scene.expect_good_end();
}

TEST(Storage, HalfAPolicyIsNotTakenWhileItsWriterHasItOpen) {
  const TempDir directory;
  const std::string policy = directory / "policy.yaml";
  std::ofstream(policy) << "pools: [{pool: settle, max_threads: 8}]";
  Scene scene({.flags = {"--policy", policy}});
  ScriptedProcess& shop = scene.add_process();
  scene.expect_threads(8);

  std::ofstream writer(policy);
  writer << "pools:\n  - pool: settle\n    max_threads: 3" << std::flush;
  EXPECT_TRUE(
      eventually([&] { return scene.agent.process().err().contains("open for writing"); }, 10s));
  EXPECT_EQ(shop.read("settle", "max_threads"), 8);
  writer << "0\n";
  writer.close();

  scene.expect_threads(30);
  EXPECT_EQ(scene.scrape().sum("threadpool_config_changes_total", {{"source", "policy"}}), 2);
}

}  // namespace
}  // namespace poolwatch::test
