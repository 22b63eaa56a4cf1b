#include <algorithm>
#include <random>

#include "tests/agent/peak_rig.h"

namespace poolwatch::agent {
namespace {

constexpr const char* kLevelsPolicy = R"(
presets:
  small: {pools: [{pool: settle, max_threads: 3}], breakers: [{breaker: pay, timeout: 100ms}]}
  shed: {pools: [{pool: "settle*", rate_limit: 50/s, queue_capacity: 1000}]}
degradation:
  - {level: 1, cpu_above: 80%, for: 30s, presets: small}
  - {level: 2, queue_above: 80%, presets: shed}
  - {level: 3, errors_above: 20%})";

class Levels : public PeakRig {
 protected:
  Levels() {
    shop.more_settings["queue_capacity"] = 100;
    shop.add_pool("settle").mutable_counters()->add_rejected()->set_name("rate_limited");
    shop.add_breaker("pay");
    start_with(kLevelsPolicy);
  }

  std::uint32_t level() const { return shop.process.degradation_level(); }
  void queue(int tasks) { shop.pools["settle"].mutable_gauges()->set_queue_size(tasks); }
  void limit(int tasks) {
    wire::NamedCount& count = *shop.pools["settle"].mutable_counters()->mutable_rejected(0);
    count.set_count(count.count() + tasks);
  }
  void calls(const std::string& outcome, int number) {
    auto& counts = *shop.breakers["pay"].mutable_breaker()->mutable_calls();
    const auto count = std::ranges::find(counts, outcome, &wire::NamedCount::name);
    count->set_count(count->count() + number);
  }
  void reach_level_one() {
    cpu_percent = 90;
    pass(31s);
    ASSERT_EQ(level(), 1);
  }
  int count_level_changes(std::chrono::seconds time, const std::function<void()>& each_second) {
    int changes = 0;
    for (; time > 0s; --time) {
      const std::uint32_t before = level();
      pass(1s, each_second);
      changes += level() != before ? 1 : 0;
    }
    return changes;
  }
};

TEST_F(Levels, RiseAndRecoverExactlyAtTheThresholds) {
  cpu_percent = 80;
  pass(100s);
  cpu_percent = 80.1;
  pass(30s);
  EXPECT_EQ(level(), 0);
  pass(1s);
  EXPECT_EQ(level(), 1);
  EXPECT_EQ(setting("max_threads"), 3);
  EXPECT_EQ(shop.breaker_setting("pay"), Duration(100ms).count());
  EXPECT_EQ(metric(R"(threadpool_degradation_level{application="shop",process_index="0"})"), 1);
  const Json::Value change = get("changes").body["changes"][0];
  EXPECT_EQ(change["settings"]["degradation_level"]["after"], 1);
  EXPECT_EQ(change["reason"], "cpu at 80% is above 80%");

  cpu_percent = 60;
  pass(100s);
  cpu_percent = 59.9;
  pass(60s);
  EXPECT_EQ(level(), 1);
  pass(1s);
  EXPECT_EQ(level(), 0);
  EXPECT_TRUE(layers().empty());
}

TEST_F(Levels, NoiseAroundTheThresholdRaisesOnceAndNeverFlaps) {
  std::mt19937 random(7);
  EXPECT_EQ(
      count_level_changes(900s, [&] { cpu_percent = 72 + static_cast<double>(random() % 28); }), 1);
  EXPECT_EQ(
      count_level_changes(900s, [&] { cpu_percent = 55 + static_cast<double>(random() % 45); }), 0);
}

TEST_F(Levels, ALevelThatCuresItsOwnSignalIsTriedEverMoreRarely) {
  // Up; then down and up again after 1, 4 and 16 minutes.
  EXPECT_EQ(count_level_changes(30min, [&] { cpu_percent = level() > 0 ? 30 : 95; }), 7);
}

TEST_F(Levels, ALongerQueueIsNoRecovery) {
  queue(80);
  pass(30s);
  queue(81);
  pass(10s);
  EXPECT_EQ(level(), 0);
  pass(1s);
  EXPECT_EQ(level(), 2);
  EXPECT_EQ(setting("queue_capacity"), 1000);
  EXPECT_EQ(setting("max_threads"), 3);
  EXPECT_EQ(count_level_changes(200s, [] {}), 0);
  advance(10s);
  EXPECT_EQ(count_level_changes(100s, [] {}), 0) << "after a gap in the reports";
  restart();
  connect(shop);
  EXPECT_EQ(count_level_changes(100s, [] {}), 0) << "with a new agent";
  queue(0);
  pass(61s);
  EXPECT_EQ(level(), 0);
}

TEST_F(Levels, NorIsItForAPoolThatBeginsDuringTheLevel) {
  queue(81);
  pass(11s);
  ASSERT_EQ(level(), 2);
  queue(0);
  shop.add_pool("settle-2").mutable_gauges()->set_queue_size(90);
  say(shop, shop.report("settle-2"));
  ASSERT_EQ(shop.setting("settle-2", "queue_capacity"), 1000);
  EXPECT_EQ(count_level_changes(200s, [] {}), 0);

  ASSERT_EQ(patch(R"({"queue_capacity": 500})", "settle-2").status, 200);
  pass(61s);
  EXPECT_EQ(level(), 0) << "an operator's longer queue is the pool's own";
}

TEST_F(Levels, SheddingHoldsALevelButNotForEverAndIsNoError) {
  queue(100);
  pass(11s);
  queue(0);
  const auto overload = [&] {
    finish(50, 0);
    limit(500);
  };
  EXPECT_EQ(count_level_changes(16min, overload), 0);
  EXPECT_EQ(level(), 2);
  pass(1s, overload);
  EXPECT_EQ(level(), 0);
}

TEST_F(Levels, ErrorsNeedTheirShareAndTheirVolume) {
  pass(60s, [&] { finish(0, 1); });
  EXPECT_EQ(level(), 0);
  pass(10s);
  pass(60s, [&] { finish(800, 200); });
  pass(10s, [&] { finish(799, 201); });
  EXPECT_EQ(level(), 0);
  pass(1s, [&] { finish(799, 201); });
  EXPECT_EQ(level(), 3);
}

TEST_F(Levels, AnOpenBreakerCountsAsErrorsUnlessItIsForced) {
  shop.breakers["pay"].mutable_breaker()->set_state("forced_open");
  pass(30s, [&] { calls("short_circuited", 100); });
  EXPECT_EQ(level(), 0);
  shop.breakers["pay"].mutable_breaker()->set_state("open");
  pass(12s, [&] { calls("short_circuited", 100); });
  EXPECT_EQ(level(), 3);
  EXPECT_EQ(count_level_changes(200s, [&] { calls("short_circuited", 100); }), 0);
}

TEST_F(Levels, TimeoutsOfAPresetBringNoHigherLevel) {
  reach_level_one();
  pass(60s, [&] { calls("timeout", 100); });
  EXPECT_EQ(level(), 1);
}

TEST_F(Levels, StaleReportsNeitherRaiseNorLower) {
  cpu_percent = 90;
  pass(5s);
  for (int i = 0; i < 50; ++i) advance(1s);
  EXPECT_EQ(level(), 0);
  pass(1s);
  reach_level_one();
  cpu_percent = 0;
  pass(1s);
  shop.unread.emplace();
  for (int i = 0; i < 120; ++i) advance(1s);
  thaw(shop);
  EXPECT_EQ(level(), 1);
}

TEST_F(Levels, TheLevelAndItsLayersAreOneLease) {
  reach_level_one();
  for (int i = 0; i < 10; ++i) {
    pass(1s);
    EXPECT_GT(shop.level_expires_at, to_wire(clock.now() + 57s));
    EXPECT_LE(shop.level_expires_at, to_wire(clock.now() + 60s));
    EXPECT_EQ(layers().at(0).expires_at(), shop.level_expires_at);
  }
}

TEST_F(Levels, ANewAgentCarriesOnFromTheReportedLevel) {
  reach_level_one();
  cpu_percent = 70;
  shop.commands.clear();
  restart();
  connect(shop);
  EXPECT_EQ(count_level_changes(100s, [] {}), 0);
  ASSERT_FALSE(shop.commands.empty());
  for (const wire::Command& command : shop.commands)
    EXPECT_EQ(command.set_layers().layers_size(), 1);
  cpu_percent = 0;
  pass(61s);
  EXPECT_EQ(level(), 0);
}

TEST_F(Levels, AnAgentThatLostItsStateGoesByThePresetsThatAreHeld) {
  reach_level_one();
  shop.process.set_degradation_level(shop.own_level = 3);
  ASSERT_TRUE(std::filesystem::remove(options.state_dir + "/degraded.json"));
  restart();
  connect(shop);
  pass(2s);
  EXPECT_EQ(get("degradation").body["processes"][0]["level"].asInt(), 1);
  EXPECT_EQ(layers().size(), 1);
}

TEST_F(Levels, OneThatTheApplicationSetForItselfIsNotCarriedOn) {
  shop.process.set_degradation_level(shop.own_level = 2);
  const auto level_from_a_new_agent = [&] {
    restart();
    connect(shop);
    pass(2s);
    return get("degradation").body["processes"][0]["level"].asInt();
  };
  EXPECT_EQ(level_from_a_new_agent(), 0);
  EXPECT_TRUE(layers().empty());

  cpu_percent = 90;
  pass(200s);
  EXPECT_EQ(level_from_a_new_agent(), 1);
  EXPECT_EQ(setting("max_threads"), 3);
  EXPECT_EQ(setting("queue_capacity"), 100);

  // The lease ended while there was no agent.
  clock.monotonic += 3min;
  clock.wall += 3min;
  shop.apply("settle", {}, "expiry");
  shop.breakers["pay"].mutable_configuration()->clear_layers();
  EXPECT_EQ(level_from_a_new_agent(), 0);
}

TEST_F(Levels, OneSetByHandOutlastsARestartAndEndsOnTime) {
  EXPECT_EQ(ask("PUT", "degradation", R"({"level": 2, "dry_run": true})").status, 200);
  EXPECT_EQ(level(), 0);
  EXPECT_EQ(ask("PUT", "degradation", R"({"level": 2, "ttl": "30s"})").status, 200);
  EXPECT_EQ(shop.level_expires_at, to_wire(clock.now() + 30s));
  restart();
  connect(shop);
  pass(29s);
  EXPECT_EQ(level(), 2);
  pass(1s);
  EXPECT_EQ(level(), 0);
}

TEST_F(Levels, ZeroByHandKeepsTheRulesOffUntilItIsReset) {
  reach_level_one();
  EXPECT_EQ(ask("PUT", "degradation?application=shop", R"({"level": 0})").status, 200);
  EXPECT_EQ(level(), 0);
  EXPECT_EQ(ask("DELETE", "degradation?process_index=0").status, 409);
  EXPECT_EQ(ask("DELETE", "degradation").body["removed"], 1);
  EXPECT_EQ(level(), 1);
}

TEST_F(Levels, OneThatIsWrongOrUnconfirmedChangesNothing) {
  for (const char* body :
       {"", R"({"level": 10})", R"({"level": 1.5})", R"({"level": 1, "tll": "1m"})"}) {
    EXPECT_EQ(ask("PUT", "degradation", body).status, 400) << body;
  }
  EXPECT_EQ(ask("PUT", "degradation?application=bank", R"({"level": 1})").status, 404);
  join("bank").unread.emplace();
  EXPECT_EQ(ask("PUT", "degradation", R"({"level": 1})").status, 504);
  EXPECT_EQ(level(), 0);
}

TEST_F(Levels, APresetByHandIsKeptStoredAndTakenOffAlone) {
  ASSERT_EQ(patch(R"({"max_threads": 9})").status, 200);
  EXPECT_EQ(ask("POST", "presets/small/apply", R"({"dry_run": true})").body["breakers"].size(), 1);
  EXPECT_EQ(setting("max_threads"), 9);
  EXPECT_EQ(ask("POST", "presets/small/apply", R"({"ttl": "1h", "reason": "drill"})").status, 200);
  restart();
  connect(shop);
  EXPECT_EQ(setting("max_threads"), 3);
  EXPECT_EQ(get("presets").body["presets"][1]["active"].size(), 2);
  EXPECT_EQ(get("changes").body["changes"][1]["preset"], "small");
  EXPECT_EQ(ask("DELETE", "presets/small/apply").body["removed"], 2);
  EXPECT_EQ(setting("max_threads"), 9);
  EXPECT_EQ(shop.breaker_setting("pay"), Duration(1s).count());
  EXPECT_EQ(ask("POST", "presets/smal/apply").status, 404);
}

TEST_F(Levels, APresetThatOnePoolFailsIsWithdrawnFromAll) {
  join("bank").fails_with = wire::Reply::FAILED;
  EXPECT_EQ(ask("POST", "presets/small/apply").status, 409);
  EXPECT_TRUE(layers().empty());
  EXPECT_EQ(shop.breaker_setting("pay"), Duration(1s).count());
}

}  // namespace
}  // namespace poolwatch::agent
