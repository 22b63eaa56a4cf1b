#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

class ConsoleLogin : public CoreRig {
 protected:
  Answer with(const std::string& secret, const std::string& method, const std::string& target) {
    Request request = authorized(method, target);
    request.headers["authorization"] = "Bearer " + secret;
    return call(request);
  }
  std::string new_code() {
    return call(authorized("POST", "console/codes")).body["code"].asString();
  }
  Answer spend(const std::string& code) { return with(code, "POST", "console/sessions"); }
  std::string new_session() { return spend(new_code()).body["session"].asString(); }
  int status_for(const std::string& secret) { return with(secret, "GET", "overview").status; }
  Response page(const std::string& path) {
    Request request;
    request.method = "GET";
    request.path = path;
    return core->handle_control(request);
  }
};

TEST_F(ConsoleLogin, ACodeBuysOneSessionAndNothingElse) {
  EXPECT_EQ(with("", "POST", "console/codes").status, 401);
  EXPECT_EQ(spend("").status, 401);
  const std::string code = new_code();
  EXPECT_EQ(status_for(code), 401);
  EXPECT_EQ(status_for(spend(code).body["session"].asString()), 200);
  EXPECT_EQ(spend(code).status, 401);
}

TEST_F(ConsoleLogin, ACodeLastsTenMinutesAndASessionTwelveHours) {
  const std::string early = new_code();
  const std::string late = new_code();
  advance(10min - 1ms);
  const std::string session = spend(early).body["session"].asString();
  advance(1ms);
  EXPECT_EQ(spend(late).status, 401);
  advance(12h - 2ms);
  EXPECT_EQ(status_for(session), 200);
  advance(1ms);
  EXPECT_EQ(status_for(session), 401);
}

TEST_F(ConsoleLogin, ASessionCannotRenewItself) {
  const std::string session = new_session();
  EXPECT_EQ(with(session, "POST", "console/codes").status, 401);
  EXPECT_EQ(spend(session).status, 401);
}

TEST_F(ConsoleLogin, RotatingTheTokenEndsCodesAndSessions) {
  options.token_file = root / "secret";
  write_text(options.token_file, "first");
  restart();
  const std::string session = new_session();
  const std::string code = new_code();
  ASSERT_EQ(status_for(session), 200);
  write_text(options.token_file, "second");
  advance(1s);
  EXPECT_EQ(status_for(session), 401);
  EXPECT_EQ(spend(code).status, 401);
}

TEST_F(ConsoleLogin, TheOldestCodeGivesWay) {
  const std::string first = new_code();
  const std::string second = new_code();
  for (std::size_t issued = 2; issued <= Passes::kMost; ++issued) new_code();
  EXPECT_EQ(spend(first).status, 401);
  EXPECT_EQ(spend(second).status, 200);
}

TEST_F(ConsoleLogin, ThePageNeedsNoTokenAndIsOnlyOnTheControlListener) {
  const Response index = page("/");
  EXPECT_EQ(index.status, 200);
  EXPECT_TRUE(holds(index.headers.at("Content-Security-Policy"), "default-src 'none'"));
  EXPECT_EQ(page("/main.js").body, file_text(POOLWATCH_SOURCE_DIR "/agent/console/page/main.js"));
  for (const char* path : {"", "/types.d.ts", "/../console.cc"}) EXPECT_EQ(page(path).status, 404);
  Request request = authorized("GET", "");
  request.path = "/";
  EXPECT_EQ(core->handle_metrics(request).status, 404);
}

}  // namespace
}  // namespace poolwatch::agent
