#include "proto/buckets.h"
#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

class ConsoleViews : public CoreRig {
 protected:
  /// A second passes, and every pool of the client reports.
  void tick(const Client& client, int seconds = 1) {
    for (; seconds > 0; --seconds) {
      clock.monotonic += 1s;
      for (const auto& [name, pool] : client.pools) say(client, client.report(name));
      advance(0s);
    }
  }
  Json::Value row() { return get("overview").body["pools"][0]; }
  Json::Value history() { return get("pools/settle/history").body["pools"][0]; }

  static void reject(wire::PoolReport& pool, const std::string& reason, std::uint64_t total) {
    pool.mutable_counters()->clear_rejected();
    wire::NamedCount& count = *pool.mutable_counters()->add_rejected();
    count.set_name(reason);
    count.set_count(total);
  }
  static void configure(wire::PoolReport& pool, const std::string& name, std::int64_t value) {
    auto& settings = *pool.mutable_configuration()->mutable_settings();
    const auto found = std::ranges::find(settings, name, &wire::Setting::name);
    wire::Setting& setting = found == settings.end() ? *settings.Add() : *found;
    setting.set_name(name);
    setting.set_value(value);
  }
};

TEST_F(ConsoleViews, TheWorstPoolComesFirst) {
  const std::vector<std::string> states = {
      "stalled",     "rejecting",  "breaker_open", "stuck_tasks", "queue_filling",
      "caller_runs", "slow_tasks", "long_waits",   "saturated",   "rate_limited",
      "leaking",     "ok",         "idle"};
  Client& client = join("shop", states);
  for (auto& [name, pool] : client.pools) pool.clear_gauges();
  tick(client);
  const auto gauges = [&](const char* name) { return client.pools[name].mutable_gauges(); };
  const auto counters = [&](const char* name) { return client.pools[name].mutable_counters(); };
  configure(client.pools["stalled"], "stuck_after", 1'000'000'000);
  gauges("stalled")->set_oldest_queued_task_seconds(2);
  reject(client.pools["rejecting"], "queue_full", 1);
  client.add_breaker("maps", "breaker_open").mutable_breaker()->set_state("half_open");
  client.add_breaker("pay", "ok").mutable_breaker()->set_state("forced_closed");
  for (const char* name : {"maps", "pay"}) say(client, client.breaker_report(name));
  reject(client.pools["rate_limited"], "tag_rate_limited", 1);
  gauges("stuck_tasks")->set_stuck_tasks(1);
  configure(client.pools["queue_filling"], "queue_capacity", 100);
  gauges("queue_filling")->set_queue_size(71);
  reject(client.pools["caller_runs"], "caller_runs", 1);
  for (const char* name : {"slow_tasks", "long_waits", "ok"}) counters(name)->set_completed_ok(100);
  counters("slow_tasks")->set_slow_runs(2);
  counters("long_waits")->set_slow_waits(2);
  counters("ok")->set_slow_runs(1);
  gauges("saturated")->set_active_threads(4);
  wire::ThreadLocalLeaks& leak = *counters("leaking")->add_leaks();
  leak.set_name("session");
  leak.set_count(1);
  tick(client);

  std::vector<std::string> order;
  const Json::Value rows = get("overview").body["pools"];
  for (const Json::Value& one : rows) {
    EXPECT_EQ(one["state"], one["pool"]);
    order.push_back(one["pool"].asString());
  }
  EXPECT_EQ(order, states);
}

TEST_F(ConsoleViews, RatesCoverTenSecondsAndNotWhatCameBeforeTheAgent) {
  Client& client = make_client("shop", {"settle"});
  reject(client.pools["settle"], "queue_full", 5000);
  connect(client);
  advance(0s);
  EXPECT_FALSE(row().isMember("rejected_per_second"));
  tick(client, 20);
  EXPECT_EQ(row()["rejected_per_second"].asDouble(), 0);
  reject(client.pools["settle"], "queue_full", 5030);
  tick(client, 2);
  EXPECT_EQ(row()["rejected_per_second"].asDouble(), 3);
  EXPECT_EQ(row()["state"], "rejecting");
  tick(client, 10);
  EXPECT_NE(row()["state"], "rejecting");
}

TEST_F(ConsoleViews, ASilentPoolHasNoPresentValuesAndLeavesAGap) {
  Client& client = join();
  client.pools["settle"].mutable_gauges()->set_active_threads(1);
  tick(client, 5);
  EXPECT_TRUE(row().isMember("active"));
  advance(5s);
  EXPECT_EQ(row()["state"], "not_reporting");
  EXPECT_FALSE(row().isMember("active"));
  EXPECT_FALSE(row().isMember("completed_per_second"));
  tick(client);
  const Json::Value samples = history()["samples"];
  ASSERT_EQ(samples.size(), 3U);
  EXPECT_FALSE(samples[1].isMember("after_gap"));
  EXPECT_TRUE(samples[2]["after_gap"].asBool());
}

TEST_F(ConsoleViews, HistoryCountsEachTaskOnceInItsOctave) {
  Client& client = join();
  wire::PoolReport& pool = client.pools["settle"];
  pool.clear_gauges();
  tick(client);
  wire::Histogram& run = *pool.mutable_counters()->mutable_run();
  run.set_first_bucket(static_cast<std::uint32_t>(contract::buckets::index_of(0.25)));
  run.clear_counts();
  run.add_counts(3);  // Up to and including 2^-2 s.
  run.add_counts(5);
  pool.mutable_counters()->set_completed_ok(8);
  tick(client, 3);
  const Json::Value samples = history()["samples"];
  ASSERT_EQ(samples.size(), 2U);
  EXPECT_EQ(samples[0]["completed"], 8);
  EXPECT_EQ(samples[0]["run"], json(R"({"first_exponent": -2, "counts": [3, 5]})"));
  EXPECT_EQ(samples[0]["age_seconds"].asDouble(), 1);
  EXPECT_EQ(samples[1]["completed"], 0);
  for (const char* absent : {"run", "wait", "active", "queued"}) {
    EXPECT_FALSE(samples[1].isMember(absent)) << absent;
  }
  EXPECT_EQ(get("pools/other/history").status, 404);
}

TEST(ConsoleHistory, KeepsFiveMinutesWithinItsBudget) {
  constexpr std::size_t kPools = 400;
  History history;
  Snapshot snapshot;
  for (std::chrono::seconds time{0}; time <= 2 * History::kSpan; time += 2s) {
    snapshot = {Instant(time), {}, {}};
    PoolSnapshot pool;
    pool.latest = std::make_shared<Reading>(Instant(time), wire::PoolReport());
    for (pool.process.index = 0; pool.process.index < kPools; ++pool.process.index) {
      snapshot.pools.push_back(std::make_shared<PoolSnapshot>(pool));
    }
    history.record(snapshot);
  }
  const std::vector<HistorySample> samples = history.samples(*snapshot.pools[0]);
  EXPECT_EQ(samples.size() * kPools, History::kBudget);
  EXPECT_EQ(samples.back().end - samples.front().end, History::kSpan - 4s);
  history.record({});
  EXPECT_TRUE(history.samples(*snapshot.pools[0]).empty());
}

}  // namespace
}  // namespace poolwatch::agent
