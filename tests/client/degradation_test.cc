#include <thread>

#include "client/src/degradation/levels.h"
#include "tests/client/fake_agent.h"
#include "tests/client/task_fixtures.h"

namespace poolwatch::test {
namespace {

class Degradation : public testing::Test {
 protected:
  void TearDown() override { set_degradation_level(0); }

  static wire::AgentMessage lease(std::uint32_t level, std::chrono::nanoseconds length) {
    wire::AgentMessage message;
    message.mutable_degradation()->set_level(level);
    message.mutable_degradation()->set_expires_at(FakeAgent::now() + length.count());
    return message;
  }

  DegradationWatch log_levels() {
    return on_degradation_change([this](int level) { told.add(level); });
  }
  bool has_been_told(std::size_t count) const {
    return eventually([&] { return told.entries().size() == count; });
  }

  Log<int> told;
};

TEST(Levels, TheLargerCountsAndALeaseEndsExactlyOnTime) {
  const internal::TimePoint now(1h);
  internal::Levels levels;
  levels.set_own(1);
  levels.take({3, now + 60s}, now);
  EXPECT_EQ(levels.expire(now + 60s - 1ns), now + 60s);
  EXPECT_EQ(levels.level(), 3);
  EXPECT_EQ(levels.expire(now + 60s), internal::TimePoint::max());
  EXPECT_EQ(levels.level(), 1);

  levels.take({2, internal::TimePoint::max()}, now);
  EXPECT_EQ(levels.expire(now), now + 70s);
  levels.set_own(5);
  EXPECT_EQ(levels.level(), 5);
  levels.set_own(0);
  levels.take({4, now}, now);
  EXPECT_EQ(levels.level(), 0);
}

TEST_F(Degradation, TheCodesOwnLevelNeedsNoAgentOrPool) {
  set_degradation_level(2);
  EXPECT_EQ(degradation_level(), 2);
  const auto watch = log_levels();
  ASSERT_TRUE(has_been_told(1));
  set_degradation_level(2);
  set_degradation_level(0);
  ASSERT_TRUE(has_been_told(2));
  EXPECT_THAT(told.entries(), ElementsAre(2, 0));
  EXPECT_THROW(set_degradation_level(-1), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(on_degradation_change({})), std::invalid_argument);
}

TEST_F(Degradation, ALeaseIsReportedAndEndsByItselfWhileACallbackHangs) {
  FakeAgent agent;
  const Executor pool("degrading");
  DegradationWatch watch;
  Gate gate;
  watch = on_degradation_change([this, hang = gate.task()](int level) {
    told.add(level);
    hang();
  });
  agent.send(lease(3, 1min));
  agent.await_level(3);
  ASSERT_TRUE(gate.holds(1));
  set_degradation_level(4);
  agent.await_level(4);
  set_degradation_level(1);
  agent.send(lease(3, 20ms));
  agent.await_level(1);
  EXPECT_EQ(degradation_level(), 1);

  gate.open();
  ASSERT_TRUE(has_been_told(2));
  EXPECT_THAT(told.entries(), ElementsAre(3, 1));
}

TEST_F(Degradation, ALeaseEndsWhileAProbesCallbackHoldsUpTheReporter) {
  FakeAgent agent;
  Gate gate;
  const auto count_threads = [hang = gate.task()] {
    if (degradation_level() > 0) hang();
    return 1;
  };
  const Probe probe("holding-up", {.count_threads = count_threads});
  // Long enough for a round of reports to begin.
  agent.send(lease(3, 3s));
  EXPECT_TRUE(gate.holds(1));
  EXPECT_TRUE(eventually([] { return degradation_level() == 0; }));
  gate.open();
}

TEST_F(Degradation, AWatchWaitsForItsCallAndThenLetsGoOfTheCaptures) {
  Gate gate;
  auto capture = std::make_shared<int>();
  const std::weak_ptr<int> captured = capture;
  auto watch =
      on_degradation_change([capture = std::move(capture), hang = gate.task()](int) { hang(); });
  set_degradation_level(1);
  ASSERT_TRUE(gate.holds(1));
  auto ending = std::async(std::launch::async, [&] {
    watch = {};
    return captured.expired();
  });
  EXPECT_EQ(ending.wait_for(20ms), std::future_status::timeout);
  gate.open();
  EXPECT_TRUE(ending.get());
}

TEST_F(Degradation, ACallbackMayThrowSetTheLevelOrEndItsOwnWatch) {
  const auto throwing = on_degradation_change([](int) { throw std::runtime_error("expected"); });
  DegradationWatch once;
  once = on_degradation_change([&](int level) {
    once = {};
    told.add(level);
    set_degradation_level(level + 1);
  });
  set_degradation_level(1);
  ASSERT_TRUE(eventually([] { return degradation_level() == 2; }));
  const auto watch = log_levels();
  ASSERT_TRUE(has_been_told(2));
  EXPECT_THAT(told.entries(), ElementsAre(1, 2));
}

TEST_F(Degradation, NeitherAHangingCallbackNorOneThatExitsHoldsUpTheExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_past_a_hang = [] {
    const Gate gate;
    const auto watch = on_degradation_change([hang = gate.task()](int) { hang(); });
    set_degradation_level(1);
    std::exit(gate.holds(1) ? 7 : 1);
  };
  EXPECT_EXIT(exit_past_a_hang(), testing::ExitedWithCode(7), "");

  const auto exit_from_callback = [] {
    static const auto watch = on_degradation_change([](int level) { std::exit(level); });
    set_degradation_level(8);
    std::this_thread::sleep_for(30s);
  };
  EXPECT_EXIT(exit_from_callback(), testing::ExitedWithCode(8), "");
}

}  // namespace
}  // namespace poolwatch::test
