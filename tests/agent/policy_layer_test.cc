#include <fmt/core.h>

#include <filesystem>

#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

std::string settle_policy(int max_threads) {
  return fmt::format("pools:\n- pool: settle\n  max_threads: {}\n", max_threads);
}

class Policing : public CoreRig {
 protected:
  void start_with(const std::string& text, const std::string& region = {}) {
    write_text(file, text);
    options.policy = {file, region};
    restart();
  }

  /// Lets time pass as the agent's loop does.
  void poll_for(std::chrono::milliseconds time) {
    for (; time > 0ms; time -= WatchedFile::kPollInterval) {
      advance(WatchedFile::kPollInterval);
      core->refresh_policy(/*at_once=*/false);
    }
  }

  void rewrite(const std::string& text) {
    write_text(file, text);
    poll_for(2s);
  }

  std::optional<double> healthy() { return metric("poolwatch_agent_policy_healthy"); }
  std::optional<double> reloads(const std::string& result) {
    return metric("poolwatch_agent_policy_reloads_total{result=\"" + result + "\"}");
  }
  bool shows_hash_of(const std::string& text) {
    return metric("poolwatch_agent_policy_info{hash=\"" + parse_policy(text)->hash + "\"}") == 1;
  }
  std::optional<double> changes_by(const std::string& source) {
    return metric(R"(threadpool_config_changes_total{application="shop",pool="settle",)"
                  R"(process_index="0",source=")" +
                  source + "\"}");
  }
  static const auto& layers_of(Client& client) {
    return client.pools["settle"].configuration().layers();
  }

  std::string file = root / "policy.yaml";
};

TEST_F(Policing, HasNoMetricsWithoutAFile) {
  poll_for(2s);
  EXPECT_FALSE(holds(scrape(), "poolwatch_agent_policy"));
}

TEST_F(Policing, SetsThePoolsThatMatchAndLaterEntriesWin) {
  start_with(R"(pools:
    - {pool: "*", max_threads: 8, core_threads: 3}
    - {pool: "settle*", application: "sh?p", max_threads: 16})");
  const Client& shop = join("shop", {"settle", "io"});
  const Client& bank = join("bank");
  EXPECT_EQ(shop.setting("settle"), 16);
  EXPECT_EQ(shop.setting("settle", "core_threads"), 3);
  EXPECT_EQ(shop.setting("io"), 8);
  EXPECT_EQ(bank.setting("settle"), 8);
  EXPECT_EQ(changes_by("policy"), 1);
  EXPECT_EQ(changes_by("manual"), 0);
}

TEST_F(Policing, LiesBelowAnOverrideAndAboveTheCode) {
  start_with(settle_policy(8));
  const Client& client = join();
  ASSERT_EQ(patch(R"({"max_threads": 32})").status, 200);
  rewrite(settle_policy(16));
  EXPECT_EQ(client.setting("settle"), 32);
  ASSERT_EQ(reset().status, 200);
  EXPECT_EQ(client.setting("settle"), 16);
  rewrite("pools: []");
  EXPECT_EQ(client.setting("settle"), 4);
  const Json::Value changes = get("changes").body["changes"];
  EXPECT_EQ(changes[changes.size() - 1]["source"], "policy");
  EXPECT_EQ(changes[changes.size() - 1]["settings"]["max_threads"]["before"], 16);
}

TEST_F(Policing, AChangeDuringARestartIsNotCountedAsManual) {
  start_with(settle_policy(8));
  Client& client = join();
  ASSERT_EQ(patch(R"({"core_threads": 3})").status, 200);
  start_with("pools: []");
  connect(client);
  EXPECT_EQ(changes_by("policy"), 2);
  EXPECT_EQ(changes_by("manual"), 1);
}

TEST_F(Policing, ABadOrMissingFileLeavesTheLastGoodOneInForceAcrossARestart) {
  start_with(settle_policy(8));
  const Client& client = join();
  rewrite(settle_policy(16) + "- pool: io\n  max_thread: 2\n");
  EXPECT_EQ(client.setting("settle"), 8);
  EXPECT_EQ(healthy(), 0);
  rewrite("");
  std::filesystem::remove(file);
  poll_for(5s);
  EXPECT_EQ(client.setting("settle"), 8);
  EXPECT_EQ(reloads("refused"), 3);

  restart();
  const Client& later = join();
  EXPECT_EQ(later.setting("settle"), 8);
  EXPECT_EQ(healthy(), 0);
  EXPECT_TRUE(shows_hash_of(settle_policy(8)));

  rewrite(settle_policy(16));
  EXPECT_EQ(later.setting("settle"), 16);
  EXPECT_EQ(healthy(), 1);
  EXPECT_EQ(reloads("ok"), 1);
  EXPECT_TRUE(shows_hash_of(settle_policy(16)));
}

TEST_F(Policing, ARunWithoutAPolicyForgetsTheLastGoodOne) {
  start_with(settle_policy(8));
  options.policy = {};
  restart();
  start_with("broken");
  EXPECT_EQ(join().setting("settle"), 4);
  EXPECT_FALSE(holds(scrape(), "policy_info"));
}

TEST_F(Policing, ADamagedCopyIsSetAside) {
  start_with(settle_policy(8));
  const std::string copy = options.state_dir + "/" + kLastGoodPolicyFile;
  write_text(copy, "pools: [");
  start_with("broken");
  EXPECT_EQ(file_text(copy + ".damaged-1"), "pools: [");
  EXPECT_EQ(metric("poolwatch_agent_state_healthy"), 0);
}

TEST_F(Policing, AFileThatIsStillBeingWrittenIsLeftAlone) {
  start_with(settle_policy(8));
  const Client& client = join();
  for (const std::string& part : {std::string(), settle_policy(1), settle_policy(16)}) {
    write_text(file, part);
    poll_for(WatchedFile::kRestInPlace);
    EXPECT_EQ(client.setting("settle"), 8);
  }
  rewrite(settle_policy(160));
  EXPECT_EQ(client.setting("settle"), 160);
  EXPECT_EQ(reloads("refused"), 0);
}

TEST_F(Policing, AFileThatIsRenamedIntoPlaceTakesTwoPolls) {
  start_with(settle_policy(8));
  const Client& client = join();
  write_text(file + ".new", settle_policy(16));
  std::filesystem::rename(file + ".new", file);
  poll_for(2 * WatchedFile::kPollInterval);
  EXPECT_EQ(client.setting("settle"), 16);
}

TEST_F(Policing, AnEntryPastOnePoolsBoundsIsRefusedThereAlone) {
  start_with(settle_policy(8));
  const Client& roomy = join("bank");
  Client& tight = make_client("shop", {"settle"});
  tight.bound = 10;
  connect(tight);
  rewrite(settle_policy(8) + "- {pool: settle, max_threads: 16}");
  EXPECT_EQ(roomy.setting("settle"), 16);
  EXPECT_EQ(tight.setting("settle"), 8);
  EXPECT_EQ(settle_metric("refused_layers"), 1);
  EXPECT_EQ(healthy(), 1);
}

TEST_F(Policing, AnEntryEndsAtItsTimeAlsoWhenTheWallClockSteps) {
  start_with(settle_policy(8) + "- {pool: settle, max_threads: 16, until: 2030-01-01T09:00+08:00}");
  Client& client = join();
  EXPECT_EQ(from_wire(layers_of(client)[1].expires_at()), clock.now() + 1h);
  clock.wall += 30min - 250ms;
  poll_for(250ms);
  EXPECT_EQ(from_wire(layers_of(client)[1].expires_at()), clock.now() + 30min);
  advance(30min - 500ms);
  poll_for(250ms);
  EXPECT_EQ(client.setting("settle"), 16);
  poll_for(250ms);
  EXPECT_EQ(client.setting("settle"), 8);
}

TEST_F(Policing, MoreEntriesThanLayersStillGiveTheRightValues) {
  std::string text = "pools:\n- {pool: settle, core_threads: 3}\n";
  for (int i = 59; i > 0; --i) {
    text += fmt::format("- {{pool: settle, max_threads: {}, until: 2030-01-01T00:00:{:02}Z}}\n",
                        100 + i, i);
  }
  start_with(text);
  Client& client = join();
  for (int i = 1; i < 60; ++i) {
    EXPECT_LE(layers_of(client).size(), kMaxPolicyLayers);
    EXPECT_EQ(client.setting("settle"), 100 + i);
    EXPECT_EQ(client.setting("settle", "core_threads"), 3);
    poll_for(1s);
  }
}

TEST_F(Policing, ARegionTakesItsPartAndOneWithoutAShareSaysSo) {
  const std::string text = settle_policy(8) + R"(
- {pool: "*", application: elsewhere, total_threads: 9, shares: {north: 1}}
- {pool: settle, core_threads: 50, total_threads: 100, shares: {east: 70%, west: 30%}})";
  const auto without_share = [this] {
    poll_for(250ms);
    return metric("poolwatch_agent_policy_entries_without_share");
  };
  start_with(text, "west");
  const Client& west = join();
  EXPECT_EQ(west.setting("settle"), 30);
  EXPECT_EQ(west.setting("settle", "core_threads"), 30);
  EXPECT_EQ(without_share(), 0);
  for (const char* region : {"south", ""}) {
    start_with(text, region);
    EXPECT_EQ(join().setting("settle"), 8);
    EXPECT_EQ(without_share(), 1);
  }
}

}  // namespace
}  // namespace poolwatch::agent
