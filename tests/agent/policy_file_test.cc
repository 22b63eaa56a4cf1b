#include <fmt/core.h>
#include <fnmatch.h>

#include <random>
#include <sstream>

#include "agent/cli/command_line.h"
#include "agent/policy/policy.h"
#include "agent/policy/shares.h"
#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

constexpr const char* kCleanPolicy =
    "pools:\n"
    "  - pool: settle*\n"
    "    max_threads: 1600\n"
    "    keep_alive: 1m30s\n"
    "    until: 2030-11-11T18:00:00Z\n";

/// The hash, or the cause of the refusal.
std::string verdict_on(const std::string& text) {
  const Result<Policy> policy = parse_policy(text);
  return policy ? "hash " + policy->hash : policy.error().message;
}

std::string with_entry(const std::string& keys) { return "pools:\n- {pool: a, " + keys + "}\n"; }

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string each_replaced(const std::string& text, char from, const std::string& to) {
  std::string replaced;
  for (const char letter : text) replaced += letter == from ? to : std::string(1, letter);
  return replaced;
}

using PolicyCases = std::vector<std::pair<std::string, std::string>>;

void expect_verdicts(const PolicyCases& cases) {
  for (const auto& [text, cause] : cases) {
    EXPECT_TRUE(holds(verdict_on(text), cause)) << text.substr(0, 200);
  }
}

TEST(PolicyFile, GivesItsEntries) {
  const Result<Policy> policy = parse_policy(kCleanPolicy);
  ASSERT_TRUE(policy);
  ASSERT_EQ(policy->entries.size(), 1);
  const PolicyEntry& entry = policy->entries[0];
  EXPECT_EQ(entry.settings[contract::SettingId::max_threads], 1600);
  EXPECT_EQ(entry.settings[contract::SettingId::keep_alive], Duration(90s).count());
  EXPECT_EQ(entry.until, WallTime(1'920'650'400s));
  EXPECT_TRUE(entry.target.application.matches("any"));
  EXPECT_TRUE(entry.target.name.matches("settle-eu"));
  EXPECT_FALSE(entry.target.name.matches("resettle"));
}

TEST(PolicyFile, TakesEverySetting) {
  for (const contract::SettingSpec& spec : contract::settings_of(contract::Subject::pool)) {
    const Result<Policy> policy = parse_policy(
        with_entry(fmt::format("{}: {}", spec.name, contract::format_setting(spec, spec.max))));
    ASSERT_TRUE(policy) << policy.error().message;
    EXPECT_EQ(policy->entries[0].settings[spec.id], spec.max);
  }
}

TEST(PolicyFile, MeansTheSameHoweverItWasSaved) {
  const std::string clean = kCleanPolicy;
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) utf16 += {letter, '\0'};
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): some take several lines.
  const std::vector<std::string> spellings = {
      "\xef\xbb\xbf" + clean,
      utf16,
      each_replaced(clean, '\n', "\r\n"),
      each_replaced(clean, '\n', "\t# 午餐\n\n"),
      clean.substr(0, clean.size() - 1),
      "---\n" + clean + "---\n",
      "{\n\t\"pools\": [{\"until\": \"2030-11-12T02:00:00+08:00\", \"keep_alive\": \"90s\",\n"
      "\t\"max_threads\": 1600.0, \"pool\": \"settle*\"}]}",
      "pools: [{pool: 'settle*', max_threads: '1600', keep_alive: 1.5m, until: 2030-11-11 18:00Z}]",
      "x-base: &base {max_threads: 4, keep_alive: 90s}\n"
      "x-many: &many 1_600\n"
      "pools:\n"
      "- {max_threads: *many, <<: [*base, {keep_alive: 1s}], pool: settle*,\n"
      "   until: 2030-11-11 13:00:00 -05:00}\n"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  ASSERT_TRUE(holds(verdict_on(clean), "hash "));
  for (const std::string& text : spellings) EXPECT_EQ(verdict_on(text), verdict_on(clean)) << text;
  EXPECT_NE(verdict_on(each_replaced(clean, '6', "7")), verdict_on(clean));
  EXPECT_EQ(verdict_on("{}"), verdict_on("pools: []"));
}

TEST(PolicyFile, SuggestsTheKeyThatWasMeant) {
  expect_verdicts({
      {with_entry("max_thread: 1"),
       R"(line 2: unknown key "max_thread"; did you mean "max_threads"?)"},
      {with_entry("queueCapacity: 1"), R"(did you mean "queue_capacity"?)"},
      {with_entry("core: 1"), R"(did you mean "core_threads"?)"},
      {with_entry("app: shop"), R"(did you mean "application"?)"},
      {"Pool: []", R"(did you mean "pools"?)"},
      {with_entry("colour: red"), "the keys here are pool, application, until"},
  });
}

TEST(PolicyFile, NamesTheLineAndCauseOfABadValue) {
  expect_verdicts({
      {"pools:\n- pool: a\n\n  max_threads: 0",
       "line 4: max_threads must be a whole number from 1"},
      {with_entry("max_threads: 1.000"), "not \"1.000\""},
      {with_entry("max_threads: 010"), "not \"010\""},
      {with_entry("max_threads: 99999999999999999999"), "must be a whole number"},
      {with_entry("max_threads: [1]"), "not a list"},
      {with_entry("max_threads: ~"), "max_threads has no value"},
      {with_entry("keep_alive: 30"), "a duration such as"},
      {with_entry("stuck_after: 0s"), "below the minimum"},
      {with_entry("when_full: drop"), "one of reject, caller_runs"},
      {with_entry("core_threads: 8, max_threads: 4"), "line 2: core_threads 8 is above"},
      {with_entry("max_threads: 1, until: '2030-01-01T00:00:00'"), "with its zone"},
      {with_entry("max_threads: 1, until: '2030-02-30T00:00:00Z'"), "with its zone"},
      {with_entry("application: shop"), "sets nothing"},
      {"pools:\n- max_threads: 1", "needs \"pool\""},
      {"pools:\n  pool: a", "pools must be a list"},
      {"- pool: a", "the policy must be a map"},
  });
}

TEST(PolicyFile, NamesTheLineAndCauseOfBadYaml) {
  expect_verdicts({
      {"pools:\n- pool: a\n  pool: b", "line 3: \"pool\" is given twice, first on line 2"},
      {"pools:\n\t- pool: a", "line 2: not YAML"},
      {"pools:\n\t- pool: a", "not tabs"},
      {"pools:\n- pool: *\n", "needs quotes"},
      {"pools:\n- pool: *io\n", "needs quotes"},
      {"pools:\n- pool: !io x\n", "starts with !"},
      {"pools:\n- pool: a\u00a0\n", "line 2: it has a no-break space"},
      {"pools:\n- pool:\u00a0a\n  max_threads: 1\n", "no-break space"},
      {"pools: []\n# caf\xe9 au lait\n", "line 2: not YAML: invalid"},
      {std::string("pools: []\n\0\0", 12), "control characters"},
      {"pools: []\n---\npools: []\n", "line 3: a second document"},
      {"<<: 1", "<< takes a map"},
      {"[a]: 1", "a key must be text"},
  });
}

TEST(PolicyFile, IsRefusedWhenEmptyOrCutShort) {
  expect_verdicts({
      {"", "it is empty"},
      {"# The policy\n", "it is empty"},
      {"pools:\n", "pools has no value"},
      {"pools:\n- pool: a\n", "sets nothing"},
      {"pools:\n- max_threads: 1\n  pool: \"settle\n", "cut short"},
  });
  const std::string whole = R"({"pools": [{"pool": "a", "max_threads": 160}]})";
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(parse_policy(whole.substr(0, size))) << size;
  }
}

TEST(PolicyFile, IsRefusedPastEachLimit) {
  std::string laughs = "x-0: &0 [a, a]\n";
  for (int i = 1; i < 70; ++i) laughs += fmt::format("x-{0}: &{0} [*{1}, *{1}]\n", i, i - 1);
  const std::string entry = "- {pool: a, max_threads: 1}\n";
  expect_verdicts({
      {"{}" + std::string(kMaxPolicyBytes - 2, ' '), "hash "},
      {"{}" + std::string(kMaxPolicyBytes - 1, ' '), "larger than 262144 bytes"},
      {"x-a: " + repeated("[", 15) + repeated("]", 15), "hash "},
      {"x-a: " + repeated("[", 200'000), "nested more than 16 levels"},
      {laughs, "more than 50000 keys and values"},
      {"x-a: [&a " + repeated("a", 4096) + repeated(", *a", 256) + "]", "1048576 bytes of text"},
      {"x-a: &a [*a]", "no &a ends before it"},
      {"x-a: " + repeated("a", 4097), "longer than 4096 bytes"},
      {"pools:\n" + repeated(entry, 1000), "hash "},
      {"pools:\n" + repeated(entry, 1001), "line 1002: pools has more than 1000 items"},
  });
}

TEST(PolicyShares, GiveEachRegionItsPart) {
  const auto parts = [](const std::string& keys) {
    return parse_policy(with_entry(keys))->entries[0].regional_threads;
  };
  using Parts = std::map<std::string, std::int64_t>;
  EXPECT_EQ(parts("total_threads: 100, shares: {a: 33%, b: 33 %, c: 33%}"),
            (Parts{{"a", 34}, {"b", 33}, {"c", 33}}));
  EXPECT_EQ(parts("total_threads: 100, shares: {a: 0.29, b: 0.71}"), (Parts{{"a", 29}, {"b", 71}}));
  EXPECT_EQ(parts("total_threads: 100, shares: {a: 3, b: 0}, replicas: {a: 8, b: 2}"),
            (Parts{{"a", 12}, {"b", 1}}));
}

TEST(PolicyShares, AddUpToTheTotalAndStayWithinOneOfExact) {
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    Json::Value shares;
    double sum = 0;
    for (int i = 0; i <= round % 9; ++i) {
      sum += (shares[std::to_string(i)] = 1 + random() % 1000).asDouble();
    }
    const auto total = static_cast<std::int64_t>(1 + random() % 5000);
    std::int64_t given = 0;
    for (const auto& [region, part] : divide_by_shares(total, shares)) {
      const double exact = static_cast<double>(total) * shares[region].asDouble() / sum;
      EXPECT_LT(std::abs(static_cast<double>(part) - exact), 1);
      given += part;
    }
    EXPECT_EQ(given, total);
  }
}

TEST(PolicyShares, AreRefusedWhenTheyContradictThemselves) {
  expect_verdicts({
      {with_entry("total_threads: 9"), "need each other"},
      {with_entry("total_threads: 9, shares: {a: 40%, b: 6%}"), "add up to 46%"},
      {with_entry("total_threads: 9, shares: {a: 40%, b: 60}"), "after all of the shares"},
      {with_entry("total_threads: 9, shares: {a: 0}"), "all 0"},
      {with_entry("total_threads: 9, shares: {a: -1}"), "shares.a must be a percentage"},
      {with_entry("total_threads: 9, shares: {a: nan}"), "shares.a must be a percentage"},
      {with_entry("total_threads: 9, shares: {a: '%'}"), "shares.a must be a percentage"},
      {with_entry("total_threads: 9, shares: {a: 1}, max_threads: 2"), "only one of them"},
      {with_entry("total_threads: 9, shares: {a: 1}, replicas: {b: 1}"), "the same regions"},
      {with_entry("total_threads: 70000, shares: {a: 1}"), "would get 70000 threads"},
  });
}

TEST(PolicyGlob, AgreesWithFnmatchOnAscii) {
  const std::vector<std::string> parts = {"a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "-"};
  std::mt19937 random(7);
  for (int round = 0; round < 5000; ++round) {
    std::string pattern;
    std::string name;
    for (auto i = random() % 6; i > 0; --i) pattern += parts[random() % parts.size()];
    for (auto i = random() % 6; i > 0; --i) name += "abc-]"[random() % 5];
    ASSERT_EQ(Glob(pattern).matches(name), ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        << pattern << " on " << name;
  }
}

TEST(PolicyGlob, CountsCharactersAndMatchesItsOwnSpelling) {
  EXPECT_TRUE(Glob("结?").matches("结算"));
  EXPECT_TRUE(Glob("db[0]").matches("db[0]"));
  EXPECT_TRUE(Glob("db[*").matches("db[1]"));
  EXPECT_FALSE(Glob(repeated("*a", 60) + "b").matches(repeated("a", 128)));
}

TEST(PolicyCheck, ShowsWhatARegionTakesFromTheExample) {
  std::ostringstream out;
  const std::string example = POOLWATCH_SOURCE_DIR "/examples/policy.yaml";
  EXPECT_EQ(run_command_line({"check", example, "--region", "north"}, out, out), 0);
  EXPECT_TRUE(holds(out.str(), "core_threads 16, max_threads 30\n"));
  EXPECT_TRUE(holds(out.str(), parse_policy(file_text(example))->hash));
}

TEST(PolicyCheck, NamesTheFileThatItRefuses) {
  const test::TempDir directory;
  write_text(directory / "bad.yaml", "\npools: \"\\e[2J\"");
  for (const auto& [name, cause] : PolicyCases{{"bad.yaml", "not \"\\x1b[2J\""},
                                               {"bad.yaml", "/bad.yaml: line 2: "},
                                               {"none.yaml", "/none.yaml: No such file"},
                                               {".", "not a regular file"}}) {
    std::ostringstream err;
    EXPECT_EQ(run_command_line({"check", directory / name}, err, err), 2);
    EXPECT_TRUE(holds(err.str(), cause));
  }
}

}  // namespace
}  // namespace poolwatch::agent
