#include "agent/policy/value_forms.h"
#include "tests/agent/peak_rig.h"

namespace poolwatch::agent {
namespace {

std::string schedule_policy(const std::string& keys) {
  return "presets: {peak: {pools: [{pool: settle, core_threads: 8, max_threads: 16, keep_alive: "
         "1s}]},\n"
         "          low: {pools: [{pool: settle, core_threads: 1, max_threads: 1}]}}\n"
         "schedules: [{name: meals, " +
         keys + "}]";
}

std::string span_of(const std::string& keys, const std::string& now) {
  const Result<Policy> policy = parse_policy(schedule_policy("presets: peak, " + keys));
  if (!policy) return policy.error().message;
  const TimeSpan span = policy->schedules[0].span_at(*parse_policy_time(now));
  return format_time(span.from).substr(5, 11) + " " + format_time(span.until).substr(5, 11);
}

TEST(ScheduleSpan, IncludesItsStartAndNotItsEnd) {
  const std::string meals = "zone: Asia/Shanghai, times: [17:00-19:00, 11:00-13:00]";
  EXPECT_EQ(span_of(meals, "2030-01-01T04:59:59Z"), "01-01T03:00 01-01T05:00");
  EXPECT_EQ(span_of(meals, "2030-01-01T05:00:00Z"), "01-01T09:00 01-01T11:00");
}

TEST(ScheduleSpan, BelongsToTheWeekdayOfItsStartAndJoinsAcrossMidnight) {
  const std::string friday = "zone: UTC, days: fri, times: 22:00-02:00";
  EXPECT_EQ(span_of(friday, "2030-01-04T01:00Z"), "01-04T22:00 01-05T02:00");
  EXPECT_EQ(span_of(friday, "2030-01-05T01:00Z"), "01-04T22:00 01-05T02:00");
  EXPECT_EQ(span_of(friday, "2030-01-05T02:00Z"), "01-11T22:00 01-12T02:00");
  EXPECT_EQ(span_of("zone: UTC, days: weekends, times: 0:00-24:00", "2030-01-06T12:00Z"),
            "01-05T00:00 01-07T00:00");
}

TEST(ScheduleSpan, FollowsBothChangesOfTheClocks) {
  // On 10 March 02:00 becomes 03:00, and on 3 November 02:00 becomes 01:00.
  const std::string zone = "zone: America/New_York, times: ";
  EXPECT_EQ(span_of(zone + "11:00-13:00", "2030-03-10T00:00Z"), "03-10T15:00 03-10T17:00");
  EXPECT_EQ(span_of(zone + "02:30-04:00", "2030-03-10T00:00Z"), "03-10T07:00 03-10T08:00");
  EXPECT_EQ(span_of(zone + "02:15-02:45", "2030-03-10T00:00Z"), "03-11T06:15 03-11T06:45");
  EXPECT_EQ(span_of(zone + "01:30-03:00", "2030-11-03T06:10Z"), "11-03T05:30 11-03T08:00");
  EXPECT_EQ(span_of(zone + "01:15-01:45", "2030-11-03T06:00Z"), "11-04T06:15 11-04T06:45");
}

TEST(ScheduleFile, MeansTheSameHoweverItWasTyped) {
  const auto hash_of = [](const std::string& keys) {
    const Result<Policy> policy = parse_policy(schedule_policy("zone: UTC, " + keys));
    return policy ? policy->hash : policy.error().message;
  };
  const std::string clean =
      hash_of("presets: peak, days: mon-fri, times: [09:00-13:00, 17:00-19:00]");
  EXPECT_EQ(clean.size(), 8);
  for (const char* keys :
       {"presets: [peak], days: [Mon, tues, Wednesday, THU - FRI], times: '17:00-19:00, 9:00 - "
        "13:00'",
        "presets: peak, days: weekdays, times: [9:00\u201313:00, 17:00:00 to 19:00:00]"}) {
    EXPECT_EQ(hash_of(keys), clean);
  }
}

TEST(ScheduleFile, IsRefusedWithTheLineAndTheCause) {
  using Case = std::pair<std::string, std::string>;
  for (const auto& [text, cause] : std::vector<Case>{
           {schedule_policy("zone: UTC, times: 1:00-2:00, presets: peek"),
            "line 3: no preset is named \"peek\"; the policy has peak, low"},
           {schedule_policy("zone: Asia/Shangai, times: 1:00-2:00, presets: peak"),
            "line 3: the time zone \"Asia/Shangai\""},
           {schedule_policy("zone: localtime, times: 1:00-2:00, presets: peak"),
            "the name of a time zone"},
           {schedule_policy("zone: UTC, times: 1:00-1:00, presets: peak"), "times must be"},
           {schedule_policy("zone: UTC, times: 1:00-24:01, presets: peak"), "times must be"},
           {schedule_policy("zone: UTC, times: 1:00-2:00"), "does nothing"},
           {"degradation: [{level: 1, cpu_above: 0.8}]", "a percentage with its sign"},
           {"degradation: [{level: 1, cpu_above: 80 %, recover_below: 80%}]",
            "must be less than cpu_above 80%"},
           {"breakers: [{breaker: a, max_threads: 2}]", "unknown key \"max_threads\""},
           {"pools: [{pool: a, autotune: {min_threads: 9, max_threads: 2}}]",
            "min_threads 9 is above"}}) {
    const Result<Policy> policy = parse_policy(text);
    EXPECT_TRUE(holds(policy ? "valid" : policy.error().message, cause));
  }
}

class Scheduling : public PeakRig {
 protected:
  /// The rig starts at midnight UTC, and is one second on after this.
  void start(const std::string& keys, bool can_prestart = true) {
    if (can_prestart) shop.more_settings["prestart_threads"] = 0;
    shop.add_pool("settle");
    start_with(schedule_policy("zone: UTC, times: 00:02-00:04, lead: 1m, " + keys));
  }
  Answer forecast(const std::string& body) { return ask("PUT", "pools/settle/forecast", body); }
};

TEST_F(Scheduling, StartsThreadsAheadAndTheRestOnTime) {
  start("presets: peak");
  pass(58s);
  EXPECT_TRUE(layers().empty());
  pass(1s);
  EXPECT_EQ(setting("prestart_threads"), 8);
  EXPECT_EQ(setting("max_threads"), 16);
  pass(59s);
  EXPECT_EQ(setting("keep_alive"), Duration(60s).count());
  pass(1s);
  EXPECT_EQ(setting("keep_alive"), Duration(1s).count());
  for (const wire::Layer& layer : layers())
    EXPECT_EQ(layer.expires_at(), to_wire(clock.now() + 2min));
  EXPECT_TRUE(holds(scrape(), R"(layer="schedule",preset="peak"} 1)"));
  pass(119s);
  EXPECT_EQ(setting("max_threads"), 16);
  pass(1s);
  EXPECT_TRUE(layers().empty());
}

TEST_F(Scheduling, TightensNothingEarly) {
  start("presets: low");
  pass(118s);
  EXPECT_EQ(setting("max_threads"), 4);
  EXPECT_EQ(setting("core_threads"), 2);
  pass(1s);
  EXPECT_EQ(setting("max_threads"), 1);
}

TEST_F(Scheduling, AsksNoProbeToPrestart) {
  start("presets: peak", /*can_prestart=*/false);
  pass(130s);
  EXPECT_EQ(setting("max_threads"), 16);
  for (const wire::Command& command : shop.commands)
    EXPECT_FALSE(holds(command.SerializeAsString(), "prestart"));
}

TEST_F(Scheduling, FollowsAWallClockThatJumps) {
  start("presets: peak");
  clock.wall += 3min;
  pass(1s);
  EXPECT_EQ(layers().at(0).expires_at(), to_wire(clock.now() + 58s));
  clock.wall -= 31s;
  pass(1s);
  EXPECT_EQ(layers().at(0).expires_at(), to_wire(clock.now() + 88s));
  clock.wall -= 1h;
  pass(1s);
  EXPECT_TRUE(layers().empty());
}

TEST_F(Scheduling, AForecastWaitsForATaskTimeAndThenHoldsStill) {
  start("forecasts: {pool: settle, rate: 1000/s}");
  pass(119s);
  EXPECT_EQ(get("schedules").body["sizes"][0]["state"], "no_task_time");
  EXPECT_TRUE(layers().empty());
  EXPECT_EQ(settle_metric("forecast_tasks_per_second"), 1000);
  pass(1s, [&] { finish(20, 0, 0.05); });
  EXPECT_EQ(setting("max_threads"), 60);
  EXPECT_EQ(setting("prestart_threads"), 60);
  shop.commands.clear();
  int second = 0;
  pass(110s, [&] { finish(100, 0, ++second / 10 % 2 == 0 ? 0.045 : 0.055); });
  EXPECT_TRUE(shop.commands.empty());
}

TEST_F(Scheduling, AForecastStaysWithinARegionalShare) {
  options.policy.region = "north";
  start_with(R"(
pools: [{pool: settle, total_threads: 20, shares: {north: 1, south: 1}}]
presets: {peak: {pools: [{pool: settle, total_threads: 40, shares: {north: 1, south: 1}}]}}
schedules: [{name: meals, zone: UTC, times: 00:02-00:04, lead: 1m, presets: peak}])");
  pass(1s, [&] { finish(20, 0, 0.05); });
  EXPECT_EQ(forecast(R"({"rate": 1000, "ttl": "1h"})").body["sizes"][0]["state"], "limited");
  EXPECT_EQ(setting("max_threads"), 10);
  EXPECT_EQ(setting("core_threads"), 10);
  pass(120s);
  EXPECT_EQ(setting("max_threads"), 20);
  EXPECT_EQ(setting("core_threads"), 20);
}

TEST_F(Scheduling, AForecastByHandKeepsItsBoundsAndOutlastsARestart) {
  start("presets: low, days: sun");
  pass(1s, [&] { finish(20, 0, 0.01); });
  EXPECT_EQ(forecast(R"({"rate": 10, "ttl": "1h"})").status, 200);
  EXPECT_EQ(setting("max_threads"), 4);
  EXPECT_EQ(forecast(R"({"rate": 1000000, "ttl": "1h"})").body["sizes"][0]["state"], "limited");
  EXPECT_EQ(setting("max_threads"), 160);
  EXPECT_EQ(forecast(R"({"rate": "1000/s", "ttl": "1h"})").body["forecasts"].size(), 1);
  EXPECT_EQ(setting("max_threads"), 12);
  pass(200s, [&] { finish(100, 0, 1); });
  EXPECT_EQ(setting("max_threads"), 24);

  restart();
  connect(shop);
  EXPECT_EQ(setting("max_threads"), 24);
  pass(1s);
  EXPECT_EQ(settle_metric("forecast_tasks_per_second"), 1000);
  EXPECT_EQ(ask("DELETE", "pools/settle/forecast").body["removed"], 1);
  EXPECT_TRUE(layers().empty());
  for (const char* body : {R"({"rate": 5})", R"({"rate": 0, "ttl": "1h"})",
                           R"({"rate": 5, "until": "2020-01-01T00:00Z"})"}) {
    EXPECT_EQ(forecast(body).status, 400) << body;
  }
}

}  // namespace
}  // namespace poolwatch::agent
