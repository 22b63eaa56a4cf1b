#include "proto/buckets.h"
#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

using ControlApi = CoreRig;

TEST_F(ControlApi, EveryRouteNeedsTheToken) {
  const Client& client = join();
  for (const auto& [method, target] : {std::pair{"GET", "pools"},
                                       {"GET", "changes"},
                                       {"GET", "nothing"},
                                       {"PATCH", "pools/settle"},
                                       {"DELETE", "pools/settle/override"}}) {
    Request request = authorized(method, target);
    request.body = R"({"max_threads": 16})";
    const std::string right = request.headers["authorization"];
    for (const std::string& wrong : {std::string(), std::string("Bearer "), right + "0",
                                     right.substr(0, right.size() - 1) + "x", right.substr(7)}) {
      request.headers["authorization"] = wrong;
      EXPECT_EQ(call(request).status, 401);
    }
  }
  EXPECT_EQ(client.setting("settle"), 4);
  EXPECT_EQ(metric(R"(poolwatch_agent_api_requests_total{code="401"})"), 25);
}

TEST_F(ControlApi, ABadBodyGetsItsCauseAndNeverReachesThePool) {
  const Client& client = join();
  const std::size_t commands_before = client.commands.size();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "not JSON"},
      {R"({"max_threads": 8)", "not JSON: Line 1"},
      {R"({"max_threads": 8} x)", "not JSON"},
      {std::string(R"({"max_threads": 8})") + '\0' + "x", "NUL"},
      {R"({"max_threads": 8, "max_threads": 9})", "Duplicate key"},
      {std::string(60'000, '['), "nested more than 16"},
      {"[]", "not a JSON object"},
      {"{}", "no setting is given"},
      {R"({"max": 8})", "unknown field \"max\"; the settings are core_threads, max_threads"},
      {R"({"max_threads": 8.5})", "max_threads must be a whole number"},
      {R"({"max_threads": 1e30})", "max_threads must be a whole number"},
      {R"({"max_threads": true})", "max_threads must be a whole number"},
      {R"({"max_threads": null})", "max_threads must be a whole number"},
      {R"({"max_threads": 0})", "max_threads 0 is below the minimum of 1"},
      {R"({"core_threads": 8, "max_threads": 4})", "core_threads 8 is above max_threads 4"},
      {R"({"keep_alive": 30})", "keep_alive must be a duration"},
      {R"({"when_full": "panic"})", "one of reject, caller_runs"},
      {R"({"max_threads": 8, "ttl": 30})", "ttl must be a duration"},
      {R"({"max_threads": 8, "ttl": "0s"})", "ttl must be above 0"},
      {R"({"max_threads": 8, "ttl": "366d"})", "at most 365d"},
      {R"({"max_threads": 8, "dry_run": "yes"})", "dry_run must be true or false"},
      {R"({"max_threads": 8, "reason": 1})", "reason must be text"},
      {R"({"settings": 8})", "settings must be an object"},
      {R"({"settings": {"max_threads": 8}, "tll": "1m"})", "\"tll\""}};
  for (const auto& [body, cause] : cases) {
    const Answer answer = patch(body);
    EXPECT_EQ(answer.status, 400) << cause;
    EXPECT_TRUE(holds(answer.error(), cause));
  }
  EXPECT_EQ(client.commands.size(), commands_before);
}

TEST_F(ControlApi, TakesABodyInEachFormThatPeopleSendIt) {
  join();
  for (const char* body : {R"({"settings": {"max_threads": 16}, "dry_run": true})",
                           R"({"max_threads": "16", "dry_run": true})",
                           R"({"max_threads": 16.0, "ttl": null, "dry_run": true})",
                           "\xef\xbb\xbf{\"max_threads\": 16,\r\n\"dry_run\": true}\r\n"}) {
    EXPECT_EQ(patch(body).body["pools"][0]["after"]["max_threads"], 16) << body;
  }
}

TEST_F(ControlApi, AWrongTargetGetsItsCauseAndChangesNothing) {
  const Client& client = join();
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"setle", 404, "no pool is named \"setle\""},
      {"settle?application=bank", 404, "in application \"bank\""},
      {"settle?process_index=3", 404, "in process 3"},
      {"settle?process_index=-1", 400, "must be a whole number"},
      {"settle?proces_index=3", 400, "\"proces_index\" is unknown"},
      {"settle/override", 405, "takes only DELETE"},
      {"a/b", 404, "%2F"}};
  for (const auto& [target, status, cause] : cases) {
    const Answer answer = patch(R"({"max_threads": 16})", target);
    EXPECT_EQ(answer.status, status) << target;
    EXPECT_TRUE(holds(answer.error(), cause));
  }
  EXPECT_EQ(reset("setle/override").status, 404);
  EXPECT_EQ(client.setting("settle"), 4);
}

TEST_F(ControlApi, AnyNameCanBeAddressedAsItIsShown) {
  const Client& client = join("shop", {"a/b+c d", "\xff", "\\xff"});
  patch(R"({"max_threads": 5})", "a%2Fb+c%20d");
  patch(R"({"max_threads": 6})", "%5Cxff");
  patch(R"({"max_threads": 7})", "%5Cx5cxff");
  EXPECT_EQ(client.setting("a/b+c d"), 5);
  EXPECT_EQ(client.setting("\xff"), 6);
  EXPECT_EQ(client.setting("\\xff"), 7);
}

TEST_F(ControlApi, ShowsWhereEachValueCameFrom) {
  join();
  patch(R"({"max_threads": 16, "ttl": "30m", "reason": "lunch"})");
  advance(10min);
  const Json::Value pool = first_pool();
  EXPECT_EQ(pool["sources"],
            json(R"({"core_threads": "code", "max_threads": "manual", "keep_alive": "code"})"));
  EXPECT_EQ(pool["bounds"], json(R"({"max_threads": 160})"));
  EXPECT_EQ(pool["overrides"][0], json(R"({
      "settings": {"max_threads": 16}, "reason": "lunch", "created_at": "2030-01-01T00:00:00Z",
      "expires_at": "2030-01-01T00:30:00Z", "expires_in": "20m"})"));
}

TEST_F(ControlApi, PercentilesAndRatesCoverOnlyTheRecentPast) {
  Client& client = join();
  wire::Counters& counters = *client.pools["settle"].mutable_counters();
  counters.mutable_run()->mutable_counts()->Resize(contract::buckets::kCount, 0);
  const auto run_for_a_minute = [&](const std::map<double, int>& tasks_by_seconds) {
    for (int step = 0; step < 6; ++step) {
      for (const auto& [seconds, count] : tasks_by_seconds) {
        const auto bucket = static_cast<int>(contract::buckets::index_of(seconds));
        counters.mutable_run()->set_counts(bucket, counters.run().counts(bucket) + count);
        counters.set_completed_ok(counters.completed_ok() + count);
      }
      advance(10s);
      say(client, client.report("settle"));
    }
    return first_pool()["stats"];
  };
  EXPECT_NEAR(run_for_a_minute({{5.0, 9000}})["run_p50_seconds"].asDouble(), 5, 0.45);

  const Json::Value stats = run_for_a_minute({{0.01, 98}, {0.3, 2}});
  EXPECT_NEAR(stats["run_p50_seconds"].asDouble(), 0.01, 0.0009);
  EXPECT_NEAR(stats["run_p99_seconds"].asDouble(), 0.3, 0.027);
  EXPECT_EQ(stats["completed_per_second"], 10.0);
  EXPECT_EQ(stats["completed"], 54'600);
  EXPECT_FALSE(stats.isMember("wait_p99_seconds"));

  EXPECT_FALSE(run_for_a_minute({}).isMember("run_p99_seconds"));
}

TEST_F(ControlApi, TheRecentPastReachesOverAShortGapInAPoolsLifeButNotALongOne) {
  Client& client = join();
  wire::PoolReport& pool = client.pools["settle"];
  const auto window_after_a_gap = [&](std::chrono::seconds gap) {
    advance(10s);
    pool.set_ended_at(to_wire(clock.now()));
    say(client, client.report("settle"));
    advance(gap);
    pool.clear_ended_at();
    pool.set_generation(pool.generation() + 1);
    say(client, client.report("settle"));
    return first_pool()["stats"]["window_seconds"].asDouble();
  };
  EXPECT_EQ(window_after_a_gap(5s), 15);
  EXPECT_EQ(window_after_a_gap(40s), 40);
}

}  // namespace
}  // namespace poolwatch::agent
