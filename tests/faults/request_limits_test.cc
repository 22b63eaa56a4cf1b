#include <sys/socket.h>

#include <future>

#include "tests/faults/capped.h"
#include "tests/support/tcp_client.h"

namespace poolwatch::test {
namespace {

TEST_F(CappedAgent, KeepsTheLimitsOfARequest) {
  scene.add_process();
  const std::string start = R"({"max_threads": 8)";
  const std::vector<Limit<std::string>> limits = {
      {65'536, "65536 bytes",
       [&](auto n) { return start + std::string(n - start.size() - 1, ' ') + "}"; }},
      {500, "at most 500 bytes",
       [&](auto n) { return start + R"(, "reason": ")" + std::string(n, 'a') + "\"}"; }},
      {365, "365", [&](auto n) { return start + R"(, "ttl": ")" + std::to_string(n) + "d\"}"; }},
      {32, "bound of 32", [](auto n) { return R"({"max_threads": )" + std::to_string(n) + "}"; }},
  };
  const auto patch = [this](const std::string& body) {
    return scene.agent.api("PATCH", "/api/v1/pools/settle", body);
  };
  for (const auto& [most, refusal, body] : limits) {
    EXPECT_EQ(patch(body(most)).status, 200) << refusal;
    const HttpResponse past = patch(body(most + 1));
    EXPECT_EQ(past.status / 100, 4);
    EXPECT_TRUE(past.body.contains(refusal)) << past.body;
  }
  EXPECT_TRUE(patch(R"({"a": )" + nested(15) + "}").body.contains("unknown"));
  for (const std::size_t depth : {16, 30'000}) {
    EXPECT_TRUE(patch(R"({"a": )" + nested(depth) + "}").body.contains("more than 16 levels"));
  }

  // With the one in force, and each ending before the one below.
  const auto stack_up = [this](int n) {
    return scene.resize(8, R"(, "ttl": ")" + std::to_string(100 - n) + "m\"");
  };
  for (int n = 2; n <= 24; ++n) ASSERT_EQ(stack_up(n).status, 200);
  EXPECT_TRUE(stack_up(25).body.contains("limit of 24 overrides"));
}

TEST_F(CappedAgent, KeepsTheLimitsOfARequestsHead) {
  scene.add_process();
  const std::string line = "GET /healthz HTTP/1.1\r\n";
  const std::vector<Limit<std::string>> limits = {
      {8192, "414 ",
       [](auto n) { return "GET /healthz?" + std::string(n - 23, 'a') + " HTTP/1.1\r\n\r\n"; }},
      {16'384, "431 ",
       [&](auto n) { return line + "a: " + std::string(n - line.size() - 7, 'a') + "\r\n\r\n"; }},
      {64, "more than 64 headers",
       [&](auto n) { return line + numbered("a#: b\r\n", n) + "\r\n"; }},
  };
  const auto answer_to = [this](const std::string& request) {
    return read_to_end(tcp_client(scene.agent.metrics_address(), request));
  };
  for (const auto& [most, refusal, request] : limits) {
    const std::string at = answer_to(request(most));
    EXPECT_TRUE(at.starts_with("HTTP/1.1 200 ")) << refusal << at;
    const std::string past = answer_to(request(most + 1));
    EXPECT_TRUE(past.contains(refusal)) << past;
  }
}

TEST_F(CappedAgent, ClosesTheConnectionThatHasWaitedLongestToTakeOneMore) {
  scene.add_process();
  const std::string unfinished = "GET /healthz HTTP/1.1\r\na: " + std::string(16'000, 'a');
  std::vector<contract::UniqueFd> clients(257);
  for (auto& client : clients) client = tcp_client(scene.agent.metrics_address(), unfinished);
  EXPECT_TRUE(read_to_end(clients[0]).starts_with("HTTP/1.1 408 "));
  for (const int kept : {1, 256}) {
    ::send(clients[kept].get(), "\r\n\r\n", 4, MSG_NOSIGNAL);
    EXPECT_TRUE(read_to_end(clients[kept]).starts_with("HTTP/1.1 200 ")) << kept;
  }
}

TEST_F(CappedAgent, AsksNoMoreProcessesForStacksThanItsLimit) {
  std::list<WirePeer> peers;
  const auto ask_with = [&](std::size_t processes) {
    while (peers.size() < processes) {
      const WirePeer& peer = peers.emplace_back(scene.agent);
      peer.greet("crowd", std::to_string(peers.size()));
      peer.send(frame_of(report_of("a")));
    }
    EXPECT_TRUE(scene.shows("poolwatch_agent_pools", static_cast<double>(processes)));
    return std::async([this] { return scene.agent.api("GET", "/api/v1/pools/a/stacks"); });
  };
  auto answer = ask_with(64);
  for (WirePeer& peer : peers) peer.answer_inspection();
  EXPECT_EQ(answer.get().json()["processes"].size(), 64);
  EXPECT_TRUE(ask_with(65).get().body.contains("more than 64 processes"));
}

}  // namespace
}  // namespace poolwatch::test
