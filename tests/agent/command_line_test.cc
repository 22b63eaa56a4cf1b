#include "agent/cli/command_line.h"

#include <sstream>

#include "tests/agent/core_rig.h"
#include "tests/agent/socket_client.h"

namespace poolwatch::agent {
namespace {

class CommandLine : public AgentRig {
 protected:
  void start_client(const std::vector<std::string>& pools = {"settle"}) {
    client.emplace(options.socket, FakeProcess("shop", "id", pools));
    ASSERT_TRUE(await_metric("poolwatch_agent_pools", static_cast<double>(pools.size())));
  }

  std::optional<SocketClient> client;
};

TEST_F(CommandLine, ResizesShowsAndResets) {
  start_client();
  EXPECT_EQ(poolwatch({"resize", "settle", "--core", "8", "--max", "16", "--reason", "lunch"}).out,
            "settle (shop process 0): core_threads 2 -> 8, max_threads 4 -> 16\n"
            "In force until `poolwatch reset`.\n");
  EXPECT_EQ(client->state().setting("settle"), 16);
  EXPECT_TRUE(holds(poolwatch({"pools"}).out, "manual layer sets core_threads 8, max_threads 16"));
  EXPECT_EQ(poolwatch({"reset", "settle"}).out,
            "settle (shop process 0): core_threads 8 -> 2, max_threads 16 -> 4\n"
            "Removed 1 override.\n");
  EXPECT_TRUE(holds(poolwatch({"changes", "settle"}).out,
                    "manual resize  core_threads 2 -> 8, max_threads 4 -> 16  lunch\n"));
}

TEST_F(CommandLine, ShowsTheProcessesOfAChangeInRuns) {
  std::list<SocketClient> fleet;
  for (const std::uint32_t index : {0, 1, 2, 3, 5, 7, 8, 10, 11, 12}) {
    FakeProcess process("shop", std::to_string(index), {"settle"});
    process.index = index;
    fleet.emplace_back(options.socket, std::move(process));
  }
  ASSERT_TRUE(await_metric("poolwatch_agent_pools", 10));
  poolwatch({"resize", "settle", "--max", "16"});
  EXPECT_TRUE(holds(poolwatch({"changes"}).out, "  0-3,5,7,8,10-12  "));
}

TEST_F(CommandLine, ForcesShowsAndResetsABreaker) {
  FakeProcess process("shop", "id", {});
  wire::BreakerReport& report = *process.add_breaker("pay").mutable_breaker();
  std::uint64_t next = 0;
  for (wire::NamedCount& outcome : *report.mutable_calls()) outcome.set_count(++next);
  report.set_window_calls(9);
  report.set_window_errors(8);
  report.set_opened(7);
  report.set_abandoned(2);
  client.emplace(options.socket, process);
  ASSERT_TRUE(await_metric(
      R"(threadpool_breaker_opened_total{application="shop",breaker="pay",pool="settle",process_index="0"})",
      7));

  EXPECT_EQ(poolwatch({"breaker", "pay", "--force", "open", "--timeout", "2s"}).out,
            "pay (shop process 0): force none -> open, timeout 1s -> 2s\n"
            "In force until `poolwatch breaker NAME --reset`.\n");
  EXPECT_EQ(
      poolwatch({"breakers"}).out,
      R"(APPLICATION  PROCESS  BREAKER  POOL    STATE   TIMEOUT  WINDOW  OK  ERRORS  TIMEOUTS  REJECTED  SHORT-CIRCUITED  OPENED
shop         0        pay      settle  closed  2s       8/9     1   2       3         4         5                7

pay (shop process 0): 2 abandoned: timed out, and still on a worker
pay (shop process 0): manual layer sets force open, timeout 2s
)");
  EXPECT_TRUE(holds(poolwatch({"changes", "pay"}).out, "pay (breaker)"));

  EXPECT_EQ(poolwatch({"breaker", "pay", "--reset", "--dry-run"}).code, 2);
  EXPECT_EQ(poolwatch({"breaker", "pay"}).code, 2);
  EXPECT_EQ(poolwatch({"breaker", "pay", "--force", "ajar"}).code, 2);
  EXPECT_EQ(poolwatch({"breakers", "settle"}).code, 1);
  EXPECT_EQ(client->state().breaker_setting("pay", "force"), 1);
  EXPECT_TRUE(holds(poolwatch({"breaker", "pay", "--reset"}).out, "Removed 1 override."));
  EXPECT_EQ(client->state().breaker_setting("pay", "force"), 0);
}

TEST_F(CommandLine, ShowsARateLimitOnlyWhileThereIsOne) {
  start_client();
  poolwatch({"resize", "settle", "--rate-limit", "0.5/s"});
  EXPECT_TRUE(holds(poolwatch({"pools"}).out, "rate_limit is 0.5/s; 0 rejected as rate_limited"));
  EXPECT_TRUE(await_metric(
      R"(threadpool_rate_limit_per_second{application="shop",pool="settle",process_index="0"})",
      0.5));
  poolwatch({"resize", "settle", "--rate-limit", "none"});
  EXPECT_FALSE(holds(poolwatch({"pools"}).out, "rate_limit is"));
}

TEST_F(CommandLine, PassesOnTtlAndDryRun) {
  start_client();
  EXPECT_TRUE(holds(poolwatch({"resize", "settle", "--max", "16", "--dry-run"}).out, "Dry run"));
  EXPECT_EQ(client->state().setting("settle"), 4);
  EXPECT_EQ(poolwatch({"resize", "settle", "--max", "16", "--for", "1h"}).code, 0);
  EXPECT_TRUE(client->state().pools["settle"].configuration().layers(0).has_expires_at());
}

TEST_F(CommandLine, TheTableLinesUpAndNoControlCharacterReachesTheTerminal) {
  start_client({"\x1b[2J", "结算"});
  client->report("结算", [](wire::PoolReport& pool) {
    wire::ThreadLocalLeaks& leak = *pool.mutable_counters()->add_leaks();
    leak.set_name("session");
    leak.set_count(3);
    leak.set_last_tag("bell\a");
  });
  ASSERT_TRUE(
      await_metric("threadpool_thread_local_leaks_total{application=\"shop\",pool=\"结算\","
                   "process_index=\"0\",name=\"session\"}",
                   3));
  EXPECT_EQ(
      poolwatch({"pools"}).out,
      R"(APPLICATION  PROCESS  POOL     ACTIVE  THREADS  CORE  MAX  QUEUE  COMPLETED  REJECTED  WAIT-P99  RUN-P99
shop         0        \x1b[2J  -       2        2     4    -/-    0          0         -         -
shop         0        结算     -       2        2     4    -/-    0          0         -         -

结算 (shop process 0): thread-local session leaked 3 times, last by a task tagged bell\x07
)");
}

TEST_F(CommandLine, AnyNameSurvivesTheUrl) {
  const std::vector<std::string> names = {"a/b", "..", "50% +x?y#z&", "结算", "\xff\n", "NAME"};
  start_client(names);
  for (const std::string& name : names) {
    EXPECT_EQ(poolwatch({"resize", name, "--max", "9"}).err, "");
    EXPECT_EQ(client->state().setting(name), 9) << name;
    EXPECT_EQ(json(poolwatch({"pools", name, "--json"}).out)["pools"].size(), 1U);
  }
}

TEST_F(CommandLine, EachKindOfFailureHasItsExitCodeAndItsCause) {
  start_client();
  write_text(root / "wrong", "guess");
  const std::vector<std::tuple<std::vector<std::string>, int, std::string>> cases = {
      {{"resize", "setle", "--max", "9"}, 1, "no pool is named \"setle\""},
      {{"resize", "settle", "--max", "9", "--process-index", "4"}, 1, "in process 4"},
      {{"resize", "settle", "--max", "500"}, 1, "above the bound of 160"},
      {{"resize", "settle"}, 2, "give a setting"},
      {{"resize", "--max", "9"}, 2, "NAME is required"},
      {{"resize", "settle", "--max", "many"}, 2, "must be a whole number"},
      {{"resize", "settle", "--max", "9", "--max", "10"}, 2, "--max"},
      {{"resize", "settle", "--max", "9", "--for", "30"}, 2, "a duration such as"},
      {{"resize", "settle", "--max", "9", "--for", ""}, 2, "a duration such as"},
      {{"resize", "settle", "--maxx", "9"}, 2, "--maxx"},
      {{"pools", "--address", "nonsense"}, 2, "is not HOST:PORT"},
      {{"pools", "--token-file", root / "wrong"}, 3, "the token is missing or wrong"},
      {{"pools", "--token-file", root / "none"}, 3, "No such file"},
      {{"pools", "--address", endpoint("metrics").text()}, 3, "is it the agent's control listener"},
      {{"agent", "--metrics-listen", "9745"}, 2, "--metrics-listen: \"9745\" is not HOST:PORT"},
      {{"agent", "--metric-prefix", "my-pools"}, 2, "--metric-prefix"},
      {{"agent", "--max-pools", "0"}, 2, "--max-pools"},
      {{"agent", "--confirm-timeout", "2"}, 2, "--confirm-timeout"}};
  for (const auto& [arguments, code, cause] : cases) {
    const Exit exit = poolwatch(arguments);
    EXPECT_EQ(exit.code, code) << cause;
    EXPECT_TRUE(holds(exit.err, cause));
    EXPECT_EQ(exit.out, "");
  }
  EXPECT_EQ(client->state().setting("settle"), 4);
}

TEST_F(CommandLine, AnUnconfirmedChangeExitsWithFour) {
  options.core.confirm_timeout = 20ms;
  agent.emplace(options, clock);
  start_client();
  const auto ice = client->freeze();
  EXPECT_EQ(poolwatch({"resize", "settle", "--max", "9"}).code, 4);
}

TEST_F(CommandLine, WithNoAgentItSaysSoInJsonToo) {
  agent.reset();
  const Exit exit = poolwatch({"pools", "--json"});
  EXPECT_EQ(exit.code, 3);
  EXPECT_TRUE(holds(json(exit.out)["error"].asString(), "no agent is running"));
}

TEST_F(CommandLine, HelpAndVersionSucceed) {
  EXPECT_TRUE(holds(poolwatch({"resize", "--help"}).out, "--latency-objective DURATION"));
  std::ostringstream out;
  EXPECT_EQ(run_command_line({"--version"}, out, out), 0);
  EXPECT_EQ(out.str(), "poolwatch " POOLWATCH_VERSION "\n");
  EXPECT_EQ(run_command_line({}, out, out), 2);
}

}  // namespace
}  // namespace poolwatch::agent
