// HTTP clients that are slow, idle, gone or past a limit. Unless a test is about it, the server's
// patience outlasts the test, so that waiting for such a client would hang and not merely be slow.
#include <fmt/core.h>
#include <sys/socket.h>

#include <atomic>
#include <filesystem>

#include "agent/http/arrival.h"
#include "agent/http/server.h"
#include "tests/agent/core_rig.h"
#include "tests/agent/socket_client.h"
#include "tests/support/eventually.h"
#include "tests/support/tcp_client.h"

namespace poolwatch::agent {
namespace {

using contract::UniqueFd;
using test::read_to_end;

std::size_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

class HttpFaults : public testing::Test {
 protected:
  static constexpr std::size_t kCrowd = Reception::kMostVisits + 100;
  static constexpr std::size_t kLargeBytes = std::size_t{24} << 20;
  static inline const std::string ask_large = "GET /large HTTP/1.1\r\n\r\n";

  Response handle(const Request& request) {
    Response response{
        request.body_too_large ? 413 : 200, "text/plain", "<" + request.body + ">", {}};
    if (request.path != "/large") return response;
    response.stream = [this](const Response::Write& write) {
      ++begun;
      const std::shared_ptr<void> at_end(nullptr, [this](void*) { ++ended; });
      const std::string piece(std::size_t{1} << 16, 'x');
      for (std::size_t sent = 0; sent < kLargeBytes; sent += piece.size()) write(piece);
    };
    return response;
  }

  void start(Duration patience) {
    server.emplace(
        Address{"127.0.0.1", 0}, [this](const Request& one) { return handle(one); }, patience);
  }
  void SetUp() override { start(10min); }

  UniqueFd client(const std::string& bytes) const {
    return test::tcp_client(server->address().text(), bytes);
  }
  std::string answer_to(const std::string& bytes) const { return read_to_end(client(bytes)); }
  std::vector<UniqueFd> crowd(std::size_t size, const std::string& bytes) const {
    std::vector<UniqueFd> clients(size);
    for (UniqueFd& one : clients) one = client(bytes);
    return clients;
  }
  testing::AssertionResult serves() const {
    return holds(answer_to("PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"), "<hi>");
  }

  std::atomic<std::size_t> begun = 0;
  std::atomic<std::size_t> ended = 0;
  std::optional<HttpServer> server;
};

TEST_F(HttpFaults, ClientsThatNeverFinishAskingHoldNobodyUpAndFewDescriptors) {
  const std::size_t before = open_descriptors();
  for (const char* unfinished :
       {"", "GET / HTTP/1.1\r\nX: ", "PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\n",
        "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n"}) {
    const std::vector<UniqueFd> clients = crowd(kCrowd, unfinished);
    EXPECT_TRUE(serves()) << unfinished;
    EXPECT_TRUE(test::eventually(
        [&] { return open_descriptors() <= before + kCrowd + Reception::kMostVisits; }));
    if (*unfinished == '\0') continue;
    for (const UniqueFd& dribbler : clients) send_bytes(dribbler, "x");
    EXPECT_TRUE(serves()) << unfinished;
  }
  EXPECT_TRUE(test::eventually([&] { return open_descriptors() == before; }));
}

TEST_F(HttpFaults, ClientsThatNeverReadHoldNobodyUp) {
  const std::vector<UniqueFd> clients = crowd(kCrowd, ask_large);
  ASSERT_TRUE(test::eventually([&] { return begun >= Reception::kServerThreads; }));
  EXPECT_TRUE(serves());
}

TEST_F(HttpFaults, AnAnswerThatIsCutOffDoesNotLookWhole) {
  const std::vector<UniqueFd> clients = crowd(Reception::kServerThreads, ask_large);
  ASSERT_TRUE(test::eventually([&] { return begun == clients.size(); }));
  EXPECT_TRUE(serves());
  // Just one made way. The others were only slow, and lose nothing.
  std::size_t whole = 0;
  for (const UniqueFd& one : clients) {
    const std::string answer = read_to_end(one);
    EXPECT_EQ(answer.ends_with("\r\n0\r\n\r\n"), answer.size() > kLargeBytes);
    whole += answer.size() > kLargeBytes ? 1 : 0;
  }
  EXPECT_EQ(whole, clients.size() - 1);
}

TEST_F(HttpFaults, ClientsThatVanishLeaveNothingBehind) {
  const std::size_t before = open_descriptors();
  for (int round = 0; round < 40; ++round) {
    const UniqueFd one = client(round % 4 < 2 ? ask_large : "GET /la");
    const linger reset{round % 2, 0};
    ::setsockopt(one.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    char first = 0;
    if (round % 8 < 2) {
      ASSERT_EQ(::read(one.get(), &first, 1), 1);
    }
  }
  EXPECT_TRUE(serves());
  EXPECT_TRUE(test::eventually([&] { return open_descriptors() == before && ended == begun; }));
}

TEST_F(HttpFaults, PatienceEndsForSilenceHalfARequestAndAnUnreadAnswer) {
  start(500ms);
  const UniqueFd silent = client("");
  const UniqueFd halfway = client("GET / HT");
  const UniqueFd deaf = client(ask_large);
  EXPECT_EQ(read_to_end(silent), "");
  EXPECT_TRUE(holds(read_to_end(halfway), "408 Request Time"));
  EXPECT_TRUE(test::eventually([&] { return ended == 1; }));
  EXPECT_LT(read_to_end(deaf).size(), kLargeBytes);
}

TEST_F(HttpFaults, ARequestMayComeInAnyPieces) {
  for (const std::string request :
       {"PUT / HTTP/1.1\r\ncontent-length:  5\r\n\r\nhello",
        "PUT / HTTP/1.0\nContent-Length: 5\n\nhello",
        "PUT / HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"}) {
    const UniqueFd one = client("");
    for (std::size_t size = 0; size < request.size(); ++size) {
      EXPECT_EQ(examine_request(request.substr(0, size)).state, Arrival::State::partial) << size;
      send_bytes(one, {request[size]});
    }
    ::shutdown(one.get(), SHUT_WR);
    EXPECT_TRUE(holds(read_to_end(one), "<hello>")) << request;
  }
}

TEST_F(HttpFaults, AClientThatWaitsForLeaveToSendItsBodyGetsIt) {
  const UniqueFd one =
      client("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  std::string leave(25, '\0');
  ::recv(one.get(), leave.data(), leave.size(), MSG_WAITALL);
  EXPECT_EQ(leave, "HTTP/1.1 100 Continue\r\n\r\n");
  send_bytes(one, "hi");
  EXPECT_TRUE(holds(read_to_end(one), "<hi>"));
}

TEST_F(HttpFaults, WhatIsPastALimitIsRefusedWithoutWaitingForTheRest) {
  const auto with_headers = [](std::size_t count) {
    std::string head = "GET / HTTP/1.1\r\n";
    for (std::size_t i = 0; i < count; ++i) head += fmt::format("X-{}: 1\r\n", i);
    return head + "\r\n";
  };
  const auto with_body = [](std::size_t size) {
    return fmt::format("PUT / HTTP/1.1\r\nContent-Length: {}\r\n\r\n", size);
  };
  const std::string chunked = "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::string padded = "GET / HTTP/1.1\r\nX: ";
  const std::string full_body(kMaxBodyBytes, 'x');
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"GET /" + std::string(8000, 'x') + " HTTP/1.1\r\n\r\n", 200, ""},
      {"GET /" + std::string(8200, 'x'), 414, "URL is above the limit of 8192 bytes"},
      {padded + std::string(kMaxHeadBytes - padded.size() - 4, 'x') + "\r\n\r\n", 200, ""},
      {padded + std::string(kMaxHeadBytes, 'x'), 431, "above the limit of 16384 bytes"},
      {with_headers(64), 200, ""},
      {with_headers(65), 431, "more than 64 headers"},
      {with_body(kMaxBodyBytes) + full_body, 200, "<" + full_body + ">"},
      {with_body(kMaxBodyBytes + 1), 413, ""},
      {with_body(std::size_t{1} << 40), 413, ""},
      {chunked + "10000\r\n" + full_body + "\r\n0\r\n\r\n", 200, "<" + full_body + ">"},
      {chunked + "10001\r\n" + full_body + "x\r\n0\r\n\r\n", 413, ""},
      {chunked + "fffffff\r\n" + full_body + full_body, 413, "limit of 65536 bytes"},
      {chunked + "40\r\nshort\r\n0\r\n\r\n", 400, "cut short"},
      {"PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 411, ""},
      {"\x16\x03\x01", 400, "plain HTTP"}};
  for (const auto& [request, status, words] : cases) {
    const std::string answer = answer_to(request);
    EXPECT_EQ(answer.substr(std::min<std::size_t>(9, answer.size()), 3), std::to_string(status))
        << request.substr(0, 80);
    EXPECT_TRUE(holds(answer, words));
  }
}

using AgentHttp = AgentRig;

TEST_F(AgentHttp, ScrapesAndChangesGoOnAmidIdleAndDeafClients) {
  std::vector<std::string> names = {"settle"};
  while (names.size() < 400) names.push_back(std::to_string(names.size()));
  const SocketClient shop(options.socket, {std::string(100, 's'), "id", names});
  ASSERT_TRUE(await_metric("poolwatch_agent_pools", 400));
  std::vector<UniqueFd> clients;
  for (int i = 0; i < 100; ++i) {
    clients.push_back(test::tcp_client(endpoint("metrics").text(),
                                       i < 20 ? "GET /metrics HTTP/1.1\r\n\r\n" : ""));
    clients.push_back(
        test::tcp_client(endpoint("control").text(), "PATCH /api/v1/pools/settle HTTP/1.1\r\n"));
  }
  EXPECT_EQ(poolwatch({"resize", "settle", "--max", "9"}).code, 0);
  EXPECT_TRUE(await_metric("poolwatch_agent_pools", 400));
}

TEST_F(AgentHttp, AScrapeIsWholeForHttp10AndEmptyForHead) {
  const std::string old =
      read_to_end(test::tcp_client(endpoint("metrics").text(), "GET /metrics HTTP/1.0\r\n\r\n"));
  EXPECT_TRUE(holds(old, "\r\n\r\n# HELP "));
  EXPECT_TRUE(holds(old, "\npoolwatch_agent_cpu_seconds_total "));
  EXPECT_TRUE(
      read_to_end(test::tcp_client(endpoint("metrics").text(), "HEAD /metrics HTTP/1.1\r\n\r\n"))
          .ends_with("chunked\r\n\r\n"));
}

}  // namespace
}  // namespace poolwatch::agent
