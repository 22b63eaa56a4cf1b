#include <csignal>
#include <future>

#include "agent/http/client.h"
#include "tests/agent/core_rig.h"
#include "tests/agent/socket_client.h"
#include "tests/support/child_process.h"
#include "tests/support/eventually.h"

namespace poolwatch::agent {
namespace {

using Sockets = AgentRig;

std::string start_failure(const AgentOptions& options) {
  try {
    const Clock clock;
    const Agent agent(options, clock);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "it started";
}

TEST_F(Sockets, ASecondAgentIsRefusedEvenWithoutTheLockFile) {
  EXPECT_TRUE(holds(start_failure(options), "another agent is serving " + options.socket));
  std::filesystem::remove(options.socket + ".lock");
  EXPECT_TRUE(holds(start_failure(options), "another agent is serving " + options.socket));
  EXPECT_EQ(poolwatch({"pools"}).code, 0);
}

TEST_F(Sockets, AFileInThePlaceOfTheSocketIsLeftAlone) {
  options.socket = root / "notes";
  write_text(options.socket, "precious");
  EXPECT_TRUE(holds(start_failure(options), "is not a socket"));
  EXPECT_EQ(file_text(options.socket), "precious");
}

TEST_F(Sockets, APortInUseIsNamed) {
  options.metrics_listen = endpoint("metrics");
  options.socket = root / "other.sock";
  options.core.state_dir = root / "other";
  EXPECT_TRUE(holds(start_failure(options), "cannot listen on " + options.metrics_listen.text()));
}

TEST_F(Sockets, TheDirectoryGuardsTheSocket) {
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(options.socket).permissions(), perms{0666});
  EXPECT_EQ(std::filesystem::status(root / "run").permissions(), perms{0700});
}

TEST_F(Sockets, ADeletedSocketComesBack) {
  std::filesystem::remove_all(root / "run");
  ASSERT_TRUE(test::eventually([&] { return static_cast<bool>(connect_unix(options.socket)); }));
  const SocketClient client(options.socket, {"shop", "id", {}});
  EXPECT_TRUE(test::eventually([&] { return client.state().index == 0U; }));
}

TEST_F(Sockets, TheProgramTakesOverAStaleSocketAndEndsCleanlyOnSigterm) {
  agent.reset();
  const std::string endpoints = root / "run/state/endpoints.json";
  const auto is_ready = [&] { return std::filesystem::exists(endpoints); };
  const test::Arguments command = {test::built("poolwatch"), "agent", "--socket=" + options.socket,
                                   "--metrics-listen=127.0.0.1:0", "--control-listen=127.0.0.1:0"};
  test::ChildProcess killed(command);
  ASSERT_TRUE(test::eventually(is_ready));
  killed.stop(SIGKILL);
  ASSERT_TRUE(std::filesystem::exists(options.socket));
  std::filesystem::remove(endpoints);

  test::ChildProcess successor(command);
  ASSERT_TRUE(test::eventually(is_ready));
  const SocketClient client(options.socket, {"shop", "id", {"settle"}});
  EXPECT_TRUE(await_metric("poolwatch_agent_pools", 1));
  EXPECT_EQ(poolwatch({"resize", "settle", "--max", "9"}).code, 0);
  const test::Outcome outcome = successor.stop(SIGTERM);
  EXPECT_TRUE(outcome.ok()) << outcome;
  EXPECT_FALSE(holds(outcome.err, *read_token(root / "run/state/token")));
  EXPECT_FALSE(std::filesystem::exists(options.socket));
  EXPECT_FALSE(std::filesystem::exists(endpoints));
}

TEST_F(Sockets, TheLastReportOfAProcessThatExitsAtOnceIsCounted) {
  FakeProcess process("shop", "id", {"settle"});
  std::string bytes = process.greeting();
  // More than one read's worth, so that the agent's writes fail before it has read them all.
  while (bytes.size() < 100'000) bytes += process.report("settle");
  process.pools["settle"].mutable_counters()->set_submitted(5);
  ASSERT_TRUE(send_bytes(connect_unix(options.socket), bytes + process.report("settle")));
  EXPECT_TRUE(await_metric(
      R"(threadpool_submitted_tasks_total{application="shop",pool="settle",process_index="0"})",
      5));
}

TEST_F(Sockets, AClientThatNeverReadsIsDroppedAndOthersAreServed) {
  const SocketClient healthy(options.socket, {"shop", "id", {"settle"}});
  const std::string name(128, 'x');
  FakeProcess deaf("deaf", "id", {name});
  const contract::UniqueFd socket = connect_unix(options.socket);
  bool open = send_bytes(socket, deaf.greeting());
  // Each new generation makes the agent send a stack.
  for (int generation = 2; open && generation < 100'000; ++generation) {
    deaf.pools[name].set_generation(generation);
    open = send_bytes(socket, deaf.report(name));
  }
  EXPECT_FALSE(open);
  EXPECT_EQ(poolwatch({"resize", "settle", "--max", "9"}).code, 0);
}

TEST_F(Sockets, AnOversizedBodyIsAnsweredAndNotCutOff) {
  Request request{"PATCH", "/api/v1/pools/settle", "", {}, std::string(2 << 20, ' ')};
  EXPECT_EQ(send_request(endpoint("control"), request)->status, 401);
  request.headers["authorization"] = "Bearer " + *read_token(root / "run/state/token");
  const Response response = *send_request(endpoint("control"), request);
  EXPECT_EQ(response.status, 413);
  EXPECT_TRUE(holds(response.body, "above the limit of 65536 bytes"));
}

TEST_F(Sockets, NoOtherOriginIsApproved) {
  const Request preflight{"OPTIONS",
                          "/api/v1/pools/settle",
                          "",
                          {{"origin", "null"}, {"access-control-request-method", "PATCH"}},
                          ""};
  const Response response = *send_request(endpoint("control"), preflight);
  EXPECT_EQ(response.status, 401);
  EXPECT_FALSE(response.headers.contains("access-control-allow-origin"));
}

TEST_F(Sockets, AFrozenPoolHoldsUpNeitherScrapesNorOtherPools) {
  const SocketClient frozen(options.socket, {"shop", "a", {"settle"}});
  const SocketClient lively(options.socket, {"shop", "b", {"mail"}});
  ASSERT_TRUE(await_metric("poolwatch_agent_pools", 2));
  std::future<Exit> waiting;
  {
    const auto ice = frozen.freeze();
    waiting = std::async([&] { return poolwatch({"resize", "settle", "--max", "9"}); });
    for (const char* max : {"7", "8", "9"}) {
      EXPECT_EQ(poolwatch({"resize", "mail", "--max", max}).code, 0);
    }
    EXPECT_TRUE(await_metric("poolwatch_agent_clients", 2));
  }
  EXPECT_EQ(waiting.get().code, 0);
}

TEST_F(Sockets, RacingChangesScrapesAndReportsLeaveEveryProcessAlike) {
  std::list<SocketClient> clients;
  for (const char* id : {"a", "b", "c"}) {
    clients.emplace_back(options.socket, FakeProcess("shop", id, {"settle"}));
  }
  ASSERT_TRUE(await_metric("poolwatch_agent_pools", 3));
  {
    std::vector<std::jthread> operators;
    for (const int base : {10, 20, 30}) {
      operators.emplace_back([this, base] {
        for (int max = base; max < base + 5; ++max) {
          EXPECT_EQ(poolwatch({"resize", "settle", "--max", std::to_string(max)}).code, 0);
        }
      });
    }
    for (int round = 1; round <= 20; ++round) {
      for (SocketClient& client : clients) {
        client.report("settle", [round](wire::PoolReport& pool) {
          pool.mutable_counters()->set_submitted(round);
        });
      }
      agent->maintain();
      EXPECT_TRUE(await_metric(
          R"(threadpool_submitted_tasks_total{application="shop",pool="settle",process_index="0"})",
          round));
    }
  }
  const Json::Value stored = json(file_text(root / "run/state/overrides.json"))["overrides"];
  ASSERT_EQ(stored.size(), 1U);
  for (const SocketClient& client : clients) {
    EXPECT_EQ(client.state().setting("settle"), stored[0]["settings"]["max_threads"].asInt64());
  }
}

}  // namespace
}  // namespace poolwatch::agent
