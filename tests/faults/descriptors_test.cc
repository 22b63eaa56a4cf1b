// Either side runs out of file descriptors.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <future>

#include "tests/faults/scene.h"
#include "tests/faults/wire_peer.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

/// While it lives, the process keeps the descriptors that it has and gets no other.
class DescriptorFamine {
 public:
  explicit DescriptorFamine(const ChildProcess& process, rlim_t limit = STDERR_FILENO + 1)
      : pid_(process.pid()) {
    EXPECT_EQ(::prlimit(pid_, RLIMIT_NOFILE, nullptr, &before_), 0);
    const rlimit none{limit, before_.rlim_max};
    EXPECT_EQ(::prlimit(pid_, RLIMIT_NOFILE, &none, nullptr), 0);
  }
  DescriptorFamine(const DescriptorFamine&) = delete;
  DescriptorFamine& operator=(const DescriptorFamine&) = delete;
  ~DescriptorFamine() { ::prlimit(pid_, RLIMIT_NOFILE, &before_, nullptr); }

 private:
  pid_t pid_;
  rlimit before_{};
};

constexpr double kIdleShare = 0.05;

TEST(Descriptors, AnApplicationThatStartsWithNoneWorksAndReportsOnceItHasSome) {
  Scene scene;
  ScriptedProcess& shop = scene.processes.emplace_back(scene.agent);
  shop.tell("process");
  {
    const DescriptorFamine famine(shop.process(), 0);
    shop.create("settle", 2);
    shop.complete("settle", 1000);
    EXPECT_LT(cpu_share(shop.process()), kIdleShare);
  }
  scene.expect_good_end();
}

TEST(Descriptors, AnApplicationWithNoneKeepsItsLinkEndsItsTtlAndExits) {
  Scene scene;
  ScriptedProcess& shop = scene.add_process();
  const DescriptorFamine famine(shop.process());

  EXPECT_EQ(scene.resize(8, R"(, "ttl": "1s")").status, 200);
  shop.complete("settle", 100);
  EXPECT_TRUE(scene.shows("threadpool_completed_tasks_total", 100));
  scene.agent.stop(SIGKILL);

  EXPECT_EQ(shop.await("settle", "max_threads", 2), 2);
  shop.complete("settle", 1000);
  EXPECT_TRUE(shop.process().wait().ok());
}

TEST(Descriptors, AnAgentWithNoneRestsChangesNothingAndCatchesUp) {
  const TempDir directory;
  std::ofstream(directory / "policy.yaml") << "pools: [{pool: settle, max_threads: 8}]";
  Scene scene({.flags = {"--policy", directory / "policy.yaml"}});
  ScriptedProcess& shop = scene.add_process();
  scene.expect_threads(8);
  std::future<Scrape> scraped;
  {
    const DescriptorFamine famine(scene.agent.process());
    scene.processes.emplace_back(scene.agent).create("settle", 2);
    scraped = std::async(std::launch::async, [&] { return scene.agent.scrape(); });
    EXPECT_TRUE(eventually([&] { return scene.agent.process().err().contains("is refused"); }));
    EXPECT_TRUE(scene.agent.process().err().contains("cannot accept a client: Too many open"));
    EXPECT_LT(cpu_share(scene.agent.process()), kIdleShare);
    EXPECT_EQ(shop.read("settle", "max_threads"), 8);
  }
  EXPECT_EQ(scraped.get().sum("poolwatch_agent_token_healthy"), 1);
  scene.expect_threads(8);
  EXPECT_TRUE(scene.shows("poolwatch_agent_policy_healthy", 1));
  scene.expect_good_end();
}

TEST(Descriptors, ClientsCannotTakeThoseThatScrapesAndChangesNeed) {
  Scene scene({.wrapper = {"prlimit", "--nofile=128"}});
  scene.add_process();
  std::list<WirePeer> crowd;
  for (int i = 0; i < 150; ++i) crowd.emplace_back(scene.agent).greet("crowd", std::to_string(i));

  EXPECT_TRUE(crowd.back().refusal().contains("its limit of 64 clients"));
  EXPECT_TRUE(scene.agent.process().err().contains("128 file descriptors"));
  EXPECT_EQ(scene.resize(8).json()["stored"], true);
  scene.expect_good_end();
}

}  // namespace
}  // namespace poolwatch::test
