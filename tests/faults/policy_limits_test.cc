#include <csignal>
#include <fstream>

#include "tests/faults/capped.h"

namespace poolwatch::test {
namespace {

TEST(Limits, OfAPolicy) {
  const std::string preset = "{pools: [{pool: a, max_threads: 1}]}";
  const std::string presets = "presets: {p: " + preset + "}\n";
  const std::string schedule = "schedules: [{name: s, zone: UTC, ";
  const std::vector<Limit<std::string>> limits = {
      {262'144, "larger than 262144 bytes", [](auto n) { return "{}" + std::string(n - 2, ' '); }},
      {16, "nested more than 16 levels", [](auto n) { return "x-a: " + nested(n - 1); }},
      {4096, "longer than 4096 bytes", [](auto n) { return "x-a: " + std::string(n, 'a'); }},
      {50'000, "50000 keys and values",
       [](auto n) { return "x-a: [" + numbered("a,", n - 3) + "]"; }},
      {255, "1048576 bytes of text",
       [](auto n) { return "x-a: [&a " + std::string(4096, 'a') + numbered(", *a", n - 1) + "]"; }},
      {512, "1 to 512 bytes",
       [](auto n) { return "pools: [{max_threads: 1, pool: " + std::string(n, 'a') + "}]"; }},
      {1000, "more than 1000",
       [](auto n) { return "pools:\n" + numbered("- {pool: a#, max_threads: 1}\n", n); }},
      {1000, "more than 1000",
       [](auto n) { return "breakers:\n" + numbered("- {breaker: a#, timeout: 1s}\n", n); }},
      {64, "more than 64",
       [&](auto n) { return "presets:\n" + numbered("  p#: " + preset + "\n", n); }},
      {64, "more than 64",
       [&](auto n) {
         return presets + "degradation:\n" +
                numbered("- {level: 1, cpu_above: 80%, for: 1#s, presets: p}\n", n);
       }},
      {64, "more than 64",
       [&](auto n) {
         return presets + "schedules:\n" +
                numbered("- {name: s#, zone: UTC, times: 11:00-13:00, presets: p}\n", n);
       }},
      {24, "more than 24",
       [&](auto n) {
         return presets + schedule + "presets: p, times: [" + numbered("11:00-13:00,", n) + "]}]";
       }},
      {64, "more than 64",
       [&](auto n) {
         return schedule + "times: 11:00-13:00, forecasts: [" +
                numbered("{pool: a#, rate: 5},", n) + "]}]";
       }},
  };
  const auto check = [](const std::string& policy) {
    const TempDir directory;
    std::ofstream(directory / "policy.yaml") << policy;
    return run(capped({built("poolwatch"), "check", directory / "policy.yaml"}));
  };
  for (const auto& [most, refusal, policy] : limits) {
    SCOPED_TRACE(policy(most).substr(0, 100));
    const Outcome at = check(policy(most));
    EXPECT_TRUE(at.ok()) << at.err;
    const Outcome past = check(policy(most + 1));
    EXPECT_EQ(past.status, 2);
    EXPECT_TRUE(past.err.contains(refusal)) << past.err;
  }

  std::string laughs = "x-0: &0 [a, a]\n";
  for (int i = 1; i < 70; ++i) {
    laughs += "x-" + std::to_string(i) + ": &" + std::to_string(i) + " [" +
              numbered("*" + std::to_string(i - 1) + ",", 2) + "]\n";
  }
  EXPECT_TRUE(check(laughs).err.contains("50000 keys and values"));
  EXPECT_TRUE(check("x-a: " + std::string(200'000, '[')).err.contains("nested more than 16"));
}

TEST(Limits, AProcessWithManyPoolsTakesTheDeepestPolicyOnOneConnection) {
  const TempDir directory;
  const std::string policy = directory / "policy.yaml";
  std::ofstream(policy) << "pools: []";
  Scene scene({.flags = {"--policy", policy}, .wrapper = capped()});
  ScriptedProcess& shop = scene.add_process();
  shop.tell("many 500 500");
  ASSERT_TRUE(eventually(
      [&] { return scene.agent.api("GET", "/api/v1/pools/request-499").status == 200; }));

  // A process that pauses for a moment is not one that never reads.
  shop.process().freeze();
  std::ofstream(policy) << "pools:\n"
                        << numbered(
                               "- {pool: '*', max_threads: 1#, core_threads: 1, keep_alive: 9s, "
                               "queue_capacity: 900, stuck_after: 9s, latency_objective: 1s, "
                               "grow_threshold: 0, overload_percent: 90}\n",
                               16);
  scene.agent.process().signal(SIGHUP);
  EXPECT_TRUE(eventually([&] {
    return scene.agent.process().err().contains("dropped") ||
           cpu_share(scene.agent.process()) < 0.01;
  }));
  shop.process().thaw();

  EXPECT_EQ(shop.await("request-499", "max_threads", 115), 115);
  EXPECT_FALSE(scene.agent.process().err().contains("dropped"));
}

}  // namespace
}  // namespace poolwatch::test
