#include <ranges>

#include "agent/json.h"
#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

class ChangeHistory : public CoreRig {
 protected:
  Json::Value changes(const std::string& query = "") {
    return get("changes" + query).body["changes"];
  }

  void reconfigure(Client& client, std::int64_t max_threads) {
    client.code_max_threads = max_threads;
    client.apply("settle", {}, "code");
    say(client, client.report("settle"));
  }
};

TEST_F(ChangeHistory, ProcessesThatChangedAlikeShareAnEntryWhichOutlastsTheAgent) {
  join();
  join();
  patch(R"({"max_threads": 16, "ttl": "90m", "reason": "lunch\u001b[2J"})");
  restart();
  ASSERT_EQ(changes().size(), 1U);
  EXPECT_EQ(changes()[0], json(R"({
      "time": "2030-01-01T00:00:00Z", "source": "manual", "action": "resize",
      "application": "shop", "pool": "settle", "process_indexes": [0, 1],
      "settings": {"max_threads": {"before": 4, "after": 16}},
      "ttl": "1h30m", "reason": "lunch\\x1b[2J"})"));
}

TEST_F(ChangeHistory, RecordsWhatCodeAndExpiryChange) {
  Client& client = join();
  reconfigure(client, 6);
  patch(R"({"max_threads": 16, "ttl": "1s"})");
  client.apply("settle", {}, "expiry");
  say(client, client.report("settle"));
  ASSERT_EQ(changes().size(), 3U);
  EXPECT_EQ(changes()[0]["source"], "code");
  EXPECT_EQ(changes()[2]["source"], "expiry");
  EXPECT_EQ(changes()[2]["settings"], json(R"({"max_threads": {"before": 16, "after": 6}})"));
}

TEST_F(ChangeHistory, WhatManyProcessesDoAlikeAtOneTimeIsOneEntry) {
  std::vector<Client*> fleet(300);
  for (Client*& client : fleet) client = &join();
  for (Client* client : std::views::reverse(fleet)) reconfigure(*client, 6);
  advance(1s);
  restart();
  const Json::Value logged = changes();
  ASSERT_EQ(logged.size(), 1U);
  ASSERT_EQ(logged[0]["process_indexes"].size(), 300U);
  for (int i = 0; i < 300; ++i) EXPECT_EQ(logged[0]["process_indexes"][i], i);
}

TEST_F(ChangeHistory, SharingAnEntryMovesNoChangeFarInTimeNorPastAnotherOfItsProcess) {
  Client& first = join();
  Client& second = join();
  Client& late = join();
  reconfigure(first, 6);
  reconfigure(second, 5);
  reconfigure(second, 4);
  reconfigure(second, 6);
  advance(3s);
  reconfigure(late, 6);
  std::string told;
  for (const Json::Value& one : changes()) {
    told += to_line(one["process_indexes"]) + to_line(one["settings"]["max_threads"]["after"]);
  }
  EXPECT_EQ(told, "[0]6[1]5[1]4[1]6[2]6");
}

TEST_F(ChangeHistory, BusyCodeCannotPushOutWhatAnOperatorDid) {
  Client& client = join();
  patch(R"({"max_threads": 16})");
  for (int max = 100; max < 400; ++max) reconfigure(client, max);
  const Json::Value kept = changes();
  ASSERT_EQ(kept.size(), 1 + ChangeLog::kAllowance);
  EXPECT_EQ(kept[0]["source"], "manual");
  EXPECT_EQ(kept[kept.size() - 1]["settings"]["max_threads"]["after"], 399);
}

TEST_F(ChangeHistory, ALayerIsLoggedWithItsPresetAndReasonButTheRenewalOfItsLeaseIsNot) {
  struct Lunch : LayerSource {
    void add_layers(const PoolSnapshot& /*pool*/, wire::SetLayers& /*stack*/) const override {}
    std::string reason(std::string_view layer, const PoolSnapshot& /*changed*/) const override {
      return layer == kSchedule ? "lunch, 11:00-13:00" : "";
    }
  } const lunch;
  FakeProcess process("shop", "id", {"settle"});
  const auto snapshot = [&] {
    PoolSnapshot pool;
    pool.process = {"shop", 0};
    pool.name = "settle";
    pool.latest = std::make_shared<Reading>(clock.now(), process.pools["settle"]);
    return pool;
  };
  contract::SettingValues values;
  values[contract::SettingId::max_threads] = 16;
  wire::SetLayers stack;
  add_layer(stack, kSchedule, values).set_preset("peak");

  ChangeLog log(core->state(), clock);
  for (const auto lease : {60s, 65s, 70s}) {
    const PoolSnapshot previous = snapshot();
    stack.mutable_layers(0)->set_expires_at(to_wire(clock.now() + lease));
    process.apply("settle", stack, "schedule");
    log.observe(previous, snapshot(), std::array<const LayerSource*, 1>{&lunch});
  }
  ASSERT_EQ(log.entries().size(), 1U);
  EXPECT_EQ(log.entries()[0]["source"], "schedule");
  EXPECT_EQ(log.entries()[0]["preset"], "peak");
  EXPECT_EQ(log.entries()[0]["reason"], "lunch, 11:00-13:00");
}

TEST_F(ChangeHistory, CanBeNarrowed) {
  join("shop", {"settle", "mail"});
  patch(R"({"max_threads": 16})");
  patch(R"({"max_threads": 16})", "mail");
  EXPECT_EQ(changes("?pool=mail").size(), 1U);
  EXPECT_EQ(changes("?process_index=0").size(), 2U);
  EXPECT_EQ(changes("?process_index=1").size(), 0U);
  EXPECT_EQ(changes("?application=bank").size(), 0U);
}

}  // namespace
}  // namespace poolwatch::agent
