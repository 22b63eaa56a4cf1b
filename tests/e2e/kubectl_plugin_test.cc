// tests/deploy/plugin_test.sh runs the first of these again, with the real kubectl and API server.

#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "tests/e2e/fleet.h"
#include "tests/support/eventually.h"

namespace poolwatch::test {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

class KubectlPlugin : public testing::Test {
 protected:
  /// The pods are pod-0, pod-1 and so on, in the namespace "shop".
  void start(std::size_t size, const std::string& policy = "pools: []") {
    fleet.emplace(size, policy);
    std::filesystem::create_symlink(POOLWATCH_SOURCE_DIR "/tests/e2e/kubectl_stand_in",
                                    pods / "kubectl");
    std::ofstream listing(pods / "listing");
    for (std::size_t i = 0; i < size; ++i) {
      const std::string name = "pod-" + std::to_string(i);
      std::filesystem::create_symlink(fleet->pods()[i].agent.state_dir(), pods / ("shop." + name));
      listing << "shop " << name << '\n';
    }
    list_with(R"(printf '%s\n' "$@" >"$PODS/asked"; cat "$PODS/listing")");
  }

  void list_with(const std::string& script) {
    std::ofstream(pods / "lister") << "#!/bin/sh\n" << script << '\n';
    std::filesystem::permissions(pods / "lister", std::filesystem::perms::owner_all);
  }

  Environment environment() const {
    return {{"PATH", pods.path() + ":" POOLWATCH_BIN_DIR ":" + variable("PATH")},
            {"PODS", pods.path()},
            {"REAL_KUBECTL", real_kubectl.empty() ? pods / "lister" : real_kubectl}};
  }

  Arguments command(Arguments arguments) const {
    arguments.insert(arguments.begin() + 1, {"-l", "app=shop"});
    if (real_kubectl.empty()) {
      arguments.insert(arguments.begin(), built("kubectl-poolwatch"));
    } else {
      arguments.insert(arguments.begin(), {real_kubectl, "poolwatch"});
    }
    return arguments;
  }

  Outcome plugin(Arguments arguments) const {
    return run(command(std::move(arguments)), environment());
  }

  std::string text_of(const std::string& name) const {
    std::string text;
    std::getline(std::ifstream(pods / name), text, '\0');
    return text;
  }

  int most_at_once() const {
    std::ifstream log(pods / "log");
    int running = 0;
    int most = 0;
    for (std::string line; std::getline(log, line);) {
      most = std::max(most, running += line.starts_with("start") ? 1 : -1);
    }
    return most;
  }

  void hang(const std::string& pod) const {
    std::ofstream(pods / ("shop." + pod + ".hangs")) << "";
  }
  void release(const std::string& pod) const {
    std::filesystem::remove(pods / ("shop." + pod + ".hangs"));
  }
  bool reached(const std::string& event) const {
    return eventually([&] { return text_of("log").contains(event + "\n"); });
  }

  std::string real_kubectl = variable("REAL_KUBECTL");
  TempDir pods;
  std::optional<Fleet> fleet;
};

TEST_F(KubectlPlugin, ChangesShowsAndResetsABreaker) {
  start(2);
  for (Fleet::Pod& pod : fleet->pods()) {
    pod.application.tell("call settle 1");
    ASSERT_EQ(pod.agent.await("threadpool_breaker_state", {}, 1), 1);
  }
  EXPECT_THAT(plugin({"breaker", "settle", "--timeout", "2s", "--force", "open"}).out,
              ContainsRegex("pod-1 +ok .* force none -> open, timeout 1m -> 2s"));
  EXPECT_THAT(plugin({"breakers"}).out, ContainsRegex("pod-1 +ok .* forced_open +2s"));
  EXPECT_THAT(plugin({"breaker", "--reset", "settle"}).out, HasSubstr("Removed 1 override."));
}

TEST_F(KubectlPlugin, AppliesAPresetAndSetsALevel) {
  start(2, "presets: {peak: {pools: [{pool: settle, max_threads: 9}]}}\ndegradation: [{level: 1}]");
  EXPECT_THAT(plugin({"preset", "peak", "--for", "1h"}).out,
              ContainsRegex("pod-1 +ok .* settle +max_threads 2 -> 9 +In force until "));
  EXPECT_THAT(fleet->max_threads(), Each(9));
  EXPECT_THAT(plugin({"preset", "--reset", "peak"}).out, HasSubstr("It is reset."));
  EXPECT_THAT(fleet->max_threads(), Each(2));
  for (Fleet::Pod& pod : fleet->pods()) {
    ASSERT_TRUE(eventually(
        [&] { return !pod.agent.api("GET", "/api/v1/degradation").json()["processes"].empty(); }));
  }
  EXPECT_THAT(plugin({"degrade", "1"}).out, ContainsRegex("pod-1 +ok +shop +0 +1 .*set by hand"));
}

TEST_F(KubectlPlugin, ResizesShowsAndResetsTwentyPods) {
  start(20);
  const Outcome resized = plugin({"resize", "settle", "--max", "16", "-n", "shop", "--parallel=4"});
  ASSERT_TRUE(resized.ok()) << resized;
  EXPECT_THAT(fleet->max_threads(), Each(16));
  EXPECT_EQ(std::ranges::count(resized.out, '\n'), 21);
  EXPECT_THAT(
      resized.out,
      testing::StartsWith(
          "POD     RESULT  APPLICATION  PROCESS  POOL    CHANGE               NOTES\n"
          "pod-0   ok      shop         0        settle  max_threads 2 -> 16  In force until "));
  EXPECT_EQ(resized.err, "Done in 20 of 20 pods.\n");
  EXPECT_LE(most_at_once(), 4);

  const Outcome listed = plugin({"pools", "-A", "--tsv"});
  EXPECT_TRUE(listed.ok()) << listed;
  EXPECT_THAT(listed.out, ContainsRegex("\nshop\tpod-19\tok\tshop\t0\tsettle\t0\t0\t2\t16\t[^\n]*"
                                        "\tmanual layer sets max_threads 16\n"));

  const Outcome reset = plugin({"reset", "settle", "-nshop"});
  EXPECT_TRUE(reset.ok()) << reset;
  EXPECT_THAT(fleet->max_threads(), Each(2));
}

TEST_F(KubectlPlugin, ShowsEachPodsFailureAndChangesTheRest) {
  start(3);
  fleet->pods()[1].agent.stop(SIGTERM);
  std::filesystem::remove(pods / "shop.pod-0");
  const Outcome outcome = plugin({"resize", "settle", "--max", "16"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("pod-0  FAILED[- ]+Error from server.*for pod pod-0\n"
                                         "pod-1  FAILED[- ]+no agent is running.*\n"
                                         "pod-2  ok "));
  EXPECT_EQ(outcome.err, "Done in 1 of 3 pods.\n");
  EXPECT_THAT(fleet->max_threads(), ElementsAre(2, 2, 16));
}

TEST_F(KubectlPlugin, GivesUpOnASilentPodOrCluster) {
  start(1);
  hang("pod-0");
  const Outcome pod = plugin({"resize", "settle", "--max", "16", "--request-timeout", "2s"});
  EXPECT_EQ(pod.status, 1);
  EXPECT_THAT(pod.out, HasSubstr("pod-0  TIMEOUT  no answer within 2s; the change may have been"));

  list_with("exec sleep 100");
  const Outcome cluster = plugin({"pools", "--request-timeout", "1"});
  EXPECT_EQ(cluster.status, 3);
  EXPECT_EQ(cluster.err, "kubectl poolwatch: the cluster did not list the pods within 1s\n");
}

TEST_F(KubectlPlugin, WorksInParallelAndAccountsForEveryPodWhenInterrupted) {
  start(4);
  hang("pod-0");
  hang("pod-2");
  ChildProcess running(command({"resize", "settle", "--max", "16", "--parallel", "2"}),
                       environment());
  ASSERT_TRUE(reached("start pod-0") && reached("start pod-2"));
  running.signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return running.err().starts_with("Stopping"); }));
  release("pod-0");
  release("pod-2");
  const Outcome outcome = running.wait();
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(outcome.out, ContainsRegex("pod-0  ok.*pod-1  ok.*pod-2  ok.*pod-3  SKIPPED"));
  EXPECT_THAT(fleet->max_threads(), ElementsAre(16, 16, 16, 2));
}

TEST_F(KubectlPlugin, NamesAndReasonsStayText) {
  start(1);
  Fleet::Pod& pod = fleet->pods()[0];
  const std::string name = "-结算  $(echo) `x` '%s' *\t\x1b[2J";
  pod.application.create(name, 2);
  await_pools(pod.agent, 2);
  const Outcome outcome = plugin({"resize", "--max", "8", "--reason", "-n $HOME", "--", name});
  EXPECT_EQ(outcome.out,
            "POD    RESULT  APPLICATION  PROCESS  POOL                                  CHANGE"
            "              NOTES\n"
            "pod-0  ok      shop         0        -结算  $(echo) `x` '%s' *\\x09\\x1b[2J  "
            "max_threads 2 -> 8  In force until `poolwatch reset`.\n");
  EXPECT_THAT(pod.agent.cli({"changes"}).out, HasSubstr("-n $HOME"));

  list_with(R"(printf 'shop \033[2J$(x)\n')");
  EXPECT_THAT(plugin({"pools"}).out, ContainsRegex(R"(\?\[2J\$\(x\)  FAILED.* pod \?\[2J\$\(x\))"));
}

TEST_F(KubectlPlugin, PassesOnTheChoiceOfClusterAndPods) {
  start(1);
  fleet->pods()[0].application.process().wait();
  await_pools(fleet->pods()[0].agent, 0);
  const Outcome outcome = plugin({"pools", "--context", "a b", "--selector=x in (y, z)"});
  EXPECT_EQ(outcome.out, "POD    RESULT  NOTES\npod-0  ok      no pools\n");
  EXPECT_THAT(text_of("asked"),
              HasSubstr("--context=a b\npods\n--selector=app=shop,x in (y, z)\n"));
}

TEST_F(KubectlPlugin, TellsAWrongCommandLineFromAClusterThatFails) {
  start(1);
  for (const Arguments& wrong : {Arguments{"agent"},
                                 {"pools", "-l", ""},
                                 {"pools", "--context="},
                                 {"pools", "--parallel", "0"},
                                 {"pools", "--request-timeout", "1m"},
                                 {"pools", "-n"}}) {
    EXPECT_EQ(plugin(wrong).status, 2) << wrong.back();
  }
  EXPECT_THAT(run({built("kubectl-poolwatch"), "pools"}, environment()).err,
              HasSubstr("-l SELECTOR"));
  EXPECT_EQ(text_of("asked"), "");
  EXPECT_EQ(plugin({"resize", "settle", "--max", "many"}).status, 2);

  list_with("true");
  EXPECT_THAT(plugin({"pools"}).err, HasSubstr("no pod matches app=shop"));
  list_with("echo Forbidden >&2; exit 1");
  const Outcome refused = plugin({"pools"});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, HasSubstr("Forbidden"));
}

}  // namespace
}  // namespace poolwatch::test
