#include <csignal>
#include <filesystem>
#include <fstream>

#include "tests/faults/capped.h"

namespace poolwatch::test {
namespace {

class CappedState : public CappedAgent {
 protected:
  void SetUp() override { scene.add_process(); }

  std::string path(const std::string& file) const { return scene.agent.state_dir() + '/' + file; }

  void restart_after(const std::function<void()>& edit) {
    scene.agent.stop(SIGTERM);
    edit();
    scene.agent.start();
    scene.await_processes();
  }

  /// Fills a list that has one item with copies for others, which is quicker than by requests.
  void fill(const std::string& list, const char* member, int count) {
    restart_after([&] {
      std::string text;
      std::getline(std::ifstream(path(list + ".json")), text, '\0');
      Json::Value state = parse_json(text);
      for (int n = 2; n <= count; ++n) {
        state[list].append(state[list][0])[member] = "other-" + std::to_string(n);
      }
      std::ofstream(path(list + ".json")) << state;
    });
  }

  /// `add` takes a number that makes each item another.
  void expect_room_for(int most, const std::string& list, const char* member,
                       const std::function<HttpResponse(int)>& add) {
    ASSERT_EQ(add(1).status, 200);
    fill(list, member, most - 1);
    const HttpResponse at = add(2);
    ASSERT_EQ(at.status, 200) << at.body;
    const HttpResponse past = add(3);
    EXPECT_EQ(past.status, 409);
    EXPECT_TRUE(past.body.contains("limit of " + std::to_string(most) + ' ' + list)) << past.body;
  }
};

TEST_F(CappedState, HoldsItsNumberOfForecasts) {
  expect_room_for(256, "forecasts", "pool", [this](int n) {
    const std::string from = utc_text(std::chrono::hours(n), "%FT%TZ");
    return scene.agent.api("PUT", "/api/v1/pools/settle/forecast",
                           R"({"rate": 5, "ttl": "1m", "from": ")" + from + "\"}");
  });
}

TEST_F(CappedState, HoldsItsNumberOfOverridesWithTheLongestReasons) {
  const std::string reason = R"(, "reason": ")" + numbered("\\u001b", 500) + '"';
  expect_room_for(4096, "overrides", "pool", [&](int n) {
    return scene.resize(8, reason + R"(, "ttl": ")" + std::to_string(100 - n) + "m\"");
  });
  restart_after([] {});
  EXPECT_TRUE(scene.shows("poolwatch_agent_state_healthy", 1));
  scene.expect_threads(8);
}

TEST_F(CappedState, HoldsItsNumberOfLevels) {
  // No scope covers one before it.
  const std::array scopes = {"", "?application=shop", "?application=shop&process_index=0"};
  expect_room_for(256, "levels", "application", [&](int n) {
    return scene.agent.api("PUT", std::string("/api/v1/degradation") + scopes.at(n - 1),
                           R"({"level": 1})");
  });
}

TEST_F(CappedState, ReadsNoFileAboveItsSize) {
  ASSERT_EQ(scene.resize(8).status, 200);
  const auto pad_to = [this](std::size_t size) {
    restart_after([&] {
      const std::string file = path("overrides.json");
      const std::string padding(size - std::filesystem::file_size(file), ' ');
      std::ofstream(file, std::ios::app) << padding;
    });
  };
  pad_to(std::size_t{16} << 20);
  EXPECT_TRUE(scene.shows("poolwatch_agent_state_healthy", 1));
  scene.expect_threads(8);
  pad_to((std::size_t{16} << 20) + 1);
  EXPECT_TRUE(scene.shows("poolwatch_agent_state_healthy", 0));
  EXPECT_TRUE(scene.agent.process().err().contains("larger than 16777216 bytes"));
  EXPECT_EQ(std::filesystem::file_size(path("overrides.json.damaged-1")), (16 << 20) + 1);
}

TEST(Limits, OfTheToken) {
  const TempDir directory;
  const std::string longest(4096, 't');
  std::ofstream(directory / "token") << longest;
  RunningAgent agent({.flags = {"--token-file", directory / "token"}, .wrapper = capped()});
  const auto status_with = [&agent](const std::string& token) {
    return http({.url = "http://" + agent.control_address() + "/api/v1/pools",
                 .headers = {"Authorization: Bearer " + token}})
        .status;
  };
  EXPECT_EQ(status_with(longest), 200);
  std::ofstream(directory / "token", std::ios::app) << 't';
  EXPECT_TRUE(eventually([&] { return agent.process().err().contains("larger than 4096"); }));
  EXPECT_EQ(agent.await("poolwatch_agent_token_healthy", {}, 0), 0);
  EXPECT_EQ(status_with(longest + 't'), 503);
}

}  // namespace
}  // namespace poolwatch::test
