// How the client takes what an agent says.

#include <csignal>
#include <random>
#include <thread>

#include "client/src/report/backlog_watch.h"
#include "client/src/report/decode.h"
#include "tests/client/breaker_fixtures.h"
#include "tests/client/fake_agent.h"
#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

wire::AgentMessage welcome_as(std::uint32_t index) {
  wire::AgentMessage message;
  message.mutable_welcome()->set_process_index(index);
  return message;
}

TEST(Commands, TheCodesOwnSizeIsReportedBeneathALayer) {
  FakeAgent agent;
  const Executor pool("beneath", {.core_threads = 3, .queue_capacity = 7});
  EXPECT_EQ(agent.ask(set_one("beneath", "queue_capacity", 9)).after().code_queue_capacity(), 7);
  EXPECT_EQ(agent.ask(set_one("beneath", "max_threads", 9)).after().code_max_threads(), 3);
}

TEST(Commands, AReplyHasOnlyTheStatusIfThatIsAllThatIsAskedFor) {
  FakeAgent agent;
  const Executor pool("terse", {.core_threads = 3});
  wire::Command command = set_one("terse", "max_threads", 9);
  command.mutable_set_layers()->set_status_only(true);
  const wire::Reply reply = agent.ask(command);
  EXPECT_EQ(reply.status(), wire::Reply::OK);
  EXPECT_FALSE(reply.has_before() || reply.has_after());
  EXPECT_EQ(pool.settings().max_threads, 9);
}

TEST(BacklogWatch, CallsForTwoSecondsOfReportsAtEachSize) {
  internal::BacklogWatch watch;
  const auto reports = [&](std::int64_t threads, internal::Load load) {
    contract::SettingValues settings;
    settings[contract::SettingId::max_threads] = threads;
    settings[contract::SettingId::queue_capacity] = 10;
    int count = 0;
    for (int i = 0; i < 200; ++i) count += watch.calls_for_report(settings, load) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(reports(4, {.active = 4, .queued = 3}), 0);
  EXPECT_EQ(reports(4, {.active = 3, .queued = 10}), 0);
  EXPECT_EQ(reports(4, {.active = 4, .queued = 4}), 40);
  EXPECT_EQ(reports(4, {.active = 4, .queued = 10}), 0);
  EXPECT_EQ(reports(16, {.active = 16, .queued = 10}), 40);
  // Ten seconds without a backlog earn one of reports.
  EXPECT_EQ(reports(16, {}), 0);
  EXPECT_EQ(reports(16, {.active = 16, .queued = 10}), 20);
}

TEST(Commands, UnderAutotuneABacklogIsReportedBetweenRounds) {
  FakeAgent agent;
  Executor pool("hurried", {.core_threads = 2});
  Gate gate;
  for (int i = 0; i < 10; ++i) pool.post(gate.task());
  wire::Command command = set_one("hurried", "max_threads", 3);
  command.mutable_set_layers()->mutable_layers(0)->set_name("autotune");
  ASSERT_EQ(agent.ask(command).status(), wire::Reply::OK);
  // Rounds are never less than a second apart, however busy the machine.
  std::uint64_t last = 0;
  int early = 0;
  const wire::PoolReport report = agent.report("hurried", [&](const auto& got) {
    early += got.taken_at() - std::exchange(last, got.taken_at()) < 500'000'000 ? 1 : 0;
    return early == 3;
  });
  EXPECT_GE(report.gauges().queue_size(), 3);
  gate.open();
}

TEST(Commands, AnOverrideStaysAboveTheCodeAndAboveARecreatedPool) {
  FakeAgent agent;
  {
    Executor pool("obeying", {.core_threads = 2, .max_threads = 4});
    const wire::Reply reply = agent.ask(set_one("obeying", "max_threads", 9));
    ASSERT_EQ(reply.status(), wire::Reply::OK);
    EXPECT_EQ(named(reply.before().settings(), "max_threads").value(), 4);
    EXPECT_EQ(named(reply.after().settings(), "max_threads").value(), 9);
    EXPECT_EQ(named(reply.after().settings(), "max_threads").layer(), "manual");
    pool.reconfigure({.core_threads = 3, .max_threads = 5});
    EXPECT_EQ(pool.settings().max_threads, 9);
    EXPECT_EQ(pool.settings().core_threads, 3);
    const wire::Counters counters = agent.fresh_report("obeying").counters();
    EXPECT_EQ(named(counters.config_changes(), "manual").count(), 1);
    EXPECT_EQ(named(counters.config_changes(), "code").count(), 1);
  }
  EXPECT_EQ(Executor("obeying").settings().max_threads, 9);
}

TEST(Commands, ALimitIsObeyedAndCountedAndItsPresetHandedBack) {
  FakeAgent agent;
  Executor pool("throttled", {.max_threads = 1, .queue_capacity = 0});
  const wire::PoolReport first = agent.report("throttled", [](const auto&) { return true; });
  EXPECT_EQ(named(first.counters().config_changes(), "autotune").count(), 0);
  EXPECT_TRUE(first.gauges().has_overloaded() && !first.gauges().overloaded());

  wire::Command command = set_one("throttled", "tag_rate_limit", 1);
  command.mutable_set_layers()->mutable_layers(0)->set_preset("lunch");
  EXPECT_EQ(named(agent.ask(command).after().layers(), "manual").preset(), "lunch");
  Gate gate;
  pool.post({.tag = "greedy"}, gate.task());
  ASSERT_TRUE(gate.holds(1));
  EXPECT_FALSE(pool.try_post({.tag = "greedy"}, [] {}));
  const wire::PoolReport report = agent.fresh_report("throttled");
  EXPECT_TRUE(report.gauges().overloaded());
  EXPECT_EQ(named(report.counters().rejected(), "tag_rate_limited").count(), 1);
  EXPECT_EQ(named(report.counters().rejected(), "rate_limited").count(), 0);
  EXPECT_EQ(report.counters().tags().at(0).rejected(), 1);
}

TEST(Commands, ALimitNeedsCodeThatCopesWithIt) {
  FakeAgent agent;
  int pools = 0;
  const auto takes_limit = [&](const ExecutorOptions& options) {
    const Executor pool("consent-" + std::to_string(++pools), options);
    const wire::Reply reply = agent.ask(set_one(pool.name(), "rate_limit", 5000));
    EXPECT_EQ(pool.settings().rate_limit == 5, reply.status() == wire::Reply::OK);
    if (reply.status() == wire::Reply::OK) return true;
    EXPECT_THAT(reply.error(), HasSubstr("bounds.rate_limits"));
    return false;
  };
  EXPECT_TRUE(takes_limit({}));
  EXPECT_TRUE(takes_limit({.when_full = WhenFull::block}));
  EXPECT_FALSE(takes_limit({.when_full = WhenFull::caller_runs}));
  EXPECT_FALSE(takes_limit({.when_full = WhenFull::drop_oldest}));
  EXPECT_FALSE(takes_limit({.bounds = {.when_full = {WhenFull::caller_runs}}}));
  EXPECT_TRUE(takes_limit({.when_full = WhenFull::caller_runs, .tag_rate_limit = 1}));
  EXPECT_TRUE(takes_limit({.when_full = WhenFull::drop_oldest, .bounds = {.rate_limits = true}}));
  EXPECT_FALSE(takes_limit({.rate_limit = 1, .bounds = {.rate_limits = false}}));
}

TEST(Commands, WhatCannotBeDoneIsRefusedAndChangesNothing) {
  FakeAgent agent;
  const Executor pool("firm", {.max_threads = 4, .bounds = {.max_threads = 160}});
  const Probe probe(
      "failing", {.max_threads = 2, .resize = [](auto&) { throw std::runtime_error("no way"); }});
  const Settings before = pool.settings();
  const auto expect = [&](const wire::Command& command, wire::Reply::Status status,
                          const char* error) {
    const wire::Reply reply = agent.ask(command);
    EXPECT_EQ(reply.status(), status) << error;
    EXPECT_THAT(reply.error(), HasSubstr(error));
  };
  expect(set_one("firm", "max_threads", 500), wire::Reply::OUT_OF_BOUNDS,
         "firm: max_threads 500 is above the application's bound of 160");
  expect(set_one("firm", "max_threads", -1), wire::Reply::INVALID, "max_threads -1");
  expect(set_one("firm", "when_full", 99), wire::Reply::INVALID, "when_full 99");
  expect(set_one("firm", "warp_factor", 1), wire::Reply::UNSUPPORTED, "warp_factor");
  expect(set_one("nobody", "max_threads", 1), wire::Reply::NO_SUCH_POOL, "nobody");
  expect(set_one("failing", "max_threads", 3), wire::Reply::FAILED, "no way");
  wire::Command command = set_one("firm", "max_threads", 8);
  command.mutable_set_layers()->set_dry_run(true);
  EXPECT_EQ(named(agent.ask(command).after().settings(), "max_threads").value(), 8);
  command.mutable_set_layers()->set_dry_run(false);
  command.set_obey_until(FakeAgent::now() - 1);
  expect(command, wire::Reply::TOO_LATE, "too late");
  command.clear_set_layers();
  expect(command, wire::Reply::UNSUPPORTED, "does not know the command");
  EXPECT_EQ(pool.settings(), before);
  EXPECT_EQ(probe.settings().max_threads, 2);
}

TEST(Commands, AThreadThatAResizeCallbackStartsHasTheHostsSignalMask) {
  FakeAgent agent;
  std::atomic<int> blocks_sigterm{-1};
  const auto start_a_thread = [&](const Settings&) {
    std::thread([&] {
      sigset_t mask;
      ::pthread_sigmask(SIG_SETMASK, nullptr, &mask);
      blocks_sigterm = ::sigismember(&mask, SIGTERM);
    }).join();
  };
  const Probe probe("growing", {.max_threads = 2, .resize = start_a_thread});
  ASSERT_EQ(agent.ask(set_one("growing", "max_threads", 3)).status(), wire::Reply::OK);
  EXPECT_EQ(blocks_sigterm, 0);
}

TEST(Commands, ALayerEndsOnTimeWithNoAgent) {
  const Executor pool("expiring-layer", {.max_threads = 4});
  {
    FakeAgent agent;
    agent.accept();
    wire::Command command = set_one("expiring-layer", "max_threads", 9);
    command.mutable_set_layers()->mutable_layers(0)->set_expires_at(FakeAgent::now() +
                                                                    2'000'000'000);
    ASSERT_EQ(named(agent.ask(command).after().settings(), "max_threads").value(), 9);
  }
  EXPECT_TRUE(eventually([&] { return pool.settings().max_threads == 4; }));
}

TEST(Commands, FieldsAndMessagesOfANewerAgentAreIgnored) {
  FakeAgent agent;
  const Executor pool("older", {.max_threads = 4});
  const std::string field_99 = "\x9a\x06\x03new";
  agent.send({}, field_99);
  EXPECT_EQ(agent.ask(set_one("older", "max_threads", 9), field_99).status(), wire::Reply::OK);
}

TEST(Commands, DamagedMessagesNeverThrowOrOverrun) {
  wire::AgentMessage message;
  *message.mutable_command() = set_one("pool", "max_threads", 9);
  std::mt19937 random(11);
  int malformed = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string bytes = message.SerializeAsString();
    for (auto flips = 1 + random() % 3; flips > 0; --flips)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::vector<char> exact(bytes.begin(), bytes.end() - static_cast<int>(random() % 2));
    malformed += std::holds_alternative<internal::Malformed>(
                     internal::decode_agent_message({exact.data(), exact.size()}))
                     ? 1
                     : 0;
  }
  EXPECT_GT(malformed, 5000);
  EXPECT_LT(malformed, 19'000);
}

TEST(Connection, AProcessKeepsItsIdentityAndIndexAcrossConnections) {
  FakeAgent agent;
  const Executor pool("reconnecting");
  const wire::Hello first = agent.accept();
  EXPECT_EQ(first.application(), "client-test");
  agent.send(welcome_as(5));
  ASSERT_TRUE(eventually([] { return connection_status().state == ConnectionState::connected; }));
  const wire::Hello second = agent.accept();
  EXPECT_EQ(second.process_id(), first.process_id());
  EXPECT_EQ(second.process_index(), 5);
  EXPECT_THROW(configure({}), std::logic_error);
}

TEST(Connection, ARefusalOrABadFrameIsExplainedAndTriedAgain) {
  FakeAgent agent;
  const Executor pool("refused");
  const auto says = [](const char* cause) {
    return eventually([&] {
      const ConnectionStatus status = connection_status();
      return status.state == ConnectionState::refused && status.detail.contains(cause);
    });
  };
  ::testing::internal::CaptureStderr();
  wire::AgentMessage refusal;
  refusal.mutable_refusal()->set_reason("too many clients");
  agent.send(refusal);
  EXPECT_TRUE(says("too many clients"));
  agent.accept();
  agent.send_bytes("\x7f\xff\xff\xff");
  EXPECT_TRUE(says("above the limit"));
  const std::string printed = ::testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::count(printed.begin(), printed.end(), '\n'), 1) << printed;
}

TEST(Connection, BadOptionsNameTheCause) {
  EXPECT_THAT([] { configure({.application = ""}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("needs a name")));
  EXPECT_THAT([] { configure({.socket = std::string(200, 'x')}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("longer than")));
}

wire::Command set_on_breaker(const std::string& breaker, const std::string& name,
                             std::int64_t value) {
  wire::Command command = set_one(breaker, name, value);
  command.set_subject(wire::BREAKER);
  return command;
}

TEST(Commands, AnOperatorForcesABreakerUntilTheLayerExpires) {
  FakeAgent agent;
  Executor pool("namesake");
  CircuitBreaker breaker("namesake", pool);
  EXPECT_EQ(breaker.name(), "namesake");
  EXPECT_EQ(CircuitBreaker("namesake", pool).name(), "namesake-2");
  wire::Command command = set_on_breaker("namesake", "force", 1);
  const wire::Reply reply = agent.ask(command);
  EXPECT_EQ(named(reply.after().settings(), "force").layer(), "manual");
  EXPECT_EQ(reply.after().settings_size(), 6);
  breaker.reconfigure({.force = BreakerForce::closed});
  EXPECT_EQ(breaker.call(answer_well, name_cause).get(), "short_circuited");
  command.mutable_set_layers()->mutable_layers(0)->set_expires_at(FakeAgent::now() + 20'000'000);
  agent.ask(command);
  EXPECT_TRUE(eventually([&] { return breaker.state() == BreakerState::forced_closed; }));
}

TEST(Commands, PoolsAndBreakersRefuseEachOthersCommands) {
  FakeAgent agent;
  Executor pool("apart");
  const CircuitBreaker breaker("apart", pool);
  EXPECT_EQ(agent.ask(set_one("apart", "timeout", 5'000'000)).error(),
            "apart: a pool has no timeout");
  EXPECT_EQ(agent.ask(set_on_breaker("apart", "max_threads", 2)).error(),
            "apart: a breaker has no max_threads");
  EXPECT_EQ(agent.ask(set_on_breaker("absent", "force", 1)).error(),
            "absent: the process has no such breaker");
  wire::Command command = set_on_breaker("apart", "force", 3);
  EXPECT_EQ(agent.ask(command).status(), wire::Reply::INVALID);
  command.mutable_inspect();
  EXPECT_EQ(agent.ask(command).status(), wire::Reply::UNSUPPORTED);
  command = set_one("apart", "max_threads", 2);
  command.set_subject(static_cast<wire::Subject>(256));
  EXPECT_EQ(agent.ask(command).status(), wire::Reply::UNSUPPORTED);
}

}  // namespace
}  // namespace poolwatch::test
