#include <fmt/core.h>

#include "tests/agent/core_rig.h"

namespace poolwatch::agent {
namespace {

using Changing = CoreRig;

TEST_F(Changing, AnswersWithWhatThePoolReadBack) {
  const Client& client = join();
  const Answer answer = patch(R"({"max_threads": 16, "keep_alive": "1m30s", "ttl": "30m"})");
  ASSERT_EQ(answer.status, 200);
  EXPECT_EQ(answer.body["pools"][0]["before"],
            json(R"({"core_threads": 2, "max_threads": 4, "keep_alive": "1m"})"));
  EXPECT_EQ(answer.body["pools"][0]["after"],
            json(R"({"core_threads": 2, "max_threads": 16, "keep_alive": "1m30s"})"));
  EXPECT_EQ(answer.body["expires_at"], "2030-01-01T00:30:00Z");
  EXPECT_EQ(answer.body["stored"], true);
  EXPECT_EQ(client.setting("settle"), 16);
  EXPECT_EQ(settle_metric("override_active"), 1);
}

TEST_F(Changing, ATimedOverrideLiesOnTopOfAnEarlierOne) {
  Client& client = join();
  patch(R"({"max_threads": 8})");
  patch(R"({"max_threads": 16, "ttl": "1m"})");
  const auto& layers = client.commands.back().set_layers().layers();
  ASSERT_EQ(layers.size(), 2);
  EXPECT_FALSE(layers[0].has_expires_at());
  EXPECT_EQ(layers[1].expires_at(), to_wire(clock.now() + 1min));

  advance(1min);
  EXPECT_EQ(join().setting("settle"), 8);
}

TEST_F(Changing, RepeatedChangesDoNotPileUp) {
  const Client& client = join();
  for (int max = 5; max < 45; ++max) {
    ASSERT_EQ(patch(fmt::format(R"({{"max_threads": {}}})", max)).status, 200);
  }
  EXPECT_EQ(client.commands.back().set_layers().layers_size(), 1);
}

TEST_F(Changing, TooManyNestedOverridesAreRefused) {
  join();
  const auto for_minutes = [this](std::size_t minutes) {
    return patch(fmt::format(R"({{"max_threads": 8, "ttl": "{}m"}})", minutes));
  };
  for (std::size_t i = 0; i < kMaxManualLayers; ++i) ASSERT_EQ(for_minutes(99 - i).status, 200);
  const Answer answer = for_minutes(1);
  EXPECT_EQ(answer.status, 409);
  EXPECT_TRUE(holds(answer.error(), "reset it first"));
  EXPECT_EQ(for_minutes(100).status, 200);
}

TEST_F(Changing, ADryRunChangesNothing) {
  const Client& client = join();
  const Answer answer = patch(R"({"max_threads": 16, "dry_run": true})");
  EXPECT_EQ(answer.body["pools"][0]["after"]["max_threads"], 16);
  EXPECT_EQ(client.setting("settle"), 4);
  EXPECT_TRUE(get("overrides").body["overrides"].empty());
  EXPECT_TRUE(get("changes").body["changes"].empty());
  EXPECT_EQ(patch(R"({"max_threads": 500, "dry_run": true})").status, 409);
}

TEST_F(Changing, APoolsRefusalIsAnErrorInItsOwnWordsAndNothingIsStored) {
  Client& client = join();
  for (const auto& [status, code] : {std::pair{wire::Reply::INVALID, 400},
                                     {wire::Reply::NO_SUCH_POOL, 404},
                                     {wire::Reply::OUT_OF_BOUNDS, 409},
                                     {wire::Reply::UNSUPPORTED, 409},
                                     {wire::Reply::FAILED, 409},
                                     {wire::Reply::TOO_LATE, 504}}) {
    client.fails_with = status;
    const Answer answer = patch(R"({"max_threads": 16})");
    EXPECT_EQ(answer.status, code);
    EXPECT_EQ(answer.error(), "settle: the pool's own words");
  }
  EXPECT_TRUE(get("overrides").body["overrides"].empty());
}

TEST_F(Changing, OneProcessesBoundSparesTheOthersEvenABriefChange) {
  const Client& roomy = join();
  join().bound = 10;
  const Answer answer = patch(R"({"max_threads": 16})");
  EXPECT_EQ(answer.error(), "settle: max_threads 16 is above the bound of 10 (in process 1)");
  EXPECT_EQ(roomy.pools.at("settle").counters().config_changes_size(), 0);
}

TEST_F(Changing, AChangeThatFailsInOneProcessIsWithdrawnFromAll) {
  const Client& willing = join();
  Client& failing = join();
  patch(R"({"max_threads": 8})");
  failing.fails_with = wire::Reply::FAILED;
  EXPECT_EQ(patch(R"({"max_threads": 16})").status, 409);
  EXPECT_EQ(willing.setting("settle"), 8);
  EXPECT_EQ(willing.pools.at("settle").counters().config_changes(0).count(), 3U);
}

TEST_F(Changing, AFrozenProcessDoesNotApplyTheChangeOnWaking) {
  Client& client = join();
  client.unread.emplace();
  const Answer answer = patch(R"({"max_threads": 16})");
  EXPECT_EQ(answer.status, 504);
  EXPECT_TRUE(holds(answer.error(), "process 0 of shop"));
  advance(1s);
  thaw(client);
  EXPECT_EQ(client.pools.at("settle").counters().config_changes_size(), 0);
}

TEST_F(Changing, AChangeWhoseConfirmationComesLateIsUndone) {
  Client& client = join();
  client.unread.emplace();
  EXPECT_EQ(patch(R"({"max_threads": 16})").status, 504);
  thaw(client);  // The clock has not moved, so it still obeys.
  EXPECT_EQ(client.pools.at("settle").counters().config_changes(0).count(), 2U);
  EXPECT_EQ(client.setting("settle"), 4);
}

TEST_F(Changing, AProcessThatDiesMidChangeEndsTheWait) {
  options.confirm_timeout = 24h;
  restart();
  Client& client = join();
  client.interruption = [&] { close(client.link); };
  EXPECT_EQ(patch(R"({"max_threads": 16})").status, 504);
}

TEST_F(Changing, AProcessThatStartsMidChangeGetsItToo) {
  const Client* newcomer = nullptr;
  join().interruption = [&] { newcomer = &join(); };
  ASSERT_EQ(patch(R"({"max_threads": 16})").status, 200);
  EXPECT_EQ(newcomer->setting("settle"), 16);
}

TEST_F(Changing, AnUndisturbedChangeIsRehearsedAndSentOnce) {
  join();
  Client& client = join();
  client.commands.clear();
  ASSERT_EQ(patch(R"({"max_threads": 16})").status, 200);
  EXPECT_EQ(client.commands.size(), 2U);
}

TEST_F(Changing, ARecreatedPoolGetsItsOverrideAgain) {
  Client& client = join();
  patch(R"({"max_threads": 16})");
  client.add_pool("settle").set_generation(2);
  say(client, client.report("settle"));
  EXPECT_EQ(client.setting("settle"), 16);
}

TEST_F(Changing, ANameThatTwoApplicationsShareIsRefusedUntilNarrowed) {
  const Client& shop = join("shop");
  const Client& bank = join("the bank");
  const Answer answer = patch(R"({"max_threads": 16})");
  EXPECT_EQ(answer.status, 400);
  EXPECT_TRUE(holds(answer.error(), "(shop, the bank)"));
  EXPECT_EQ(patch(R"({"max_threads": 16})", "settle?application=the+bank").status, 200);
  EXPECT_EQ(shop.setting("settle"), 4);
  EXPECT_EQ(bank.setting("settle"), 16);
}

TEST_F(Changing, AnOverrideForOneProcessDoesNotPassToTheNextOwnerOfItsIndex) {
  const Client& first = join();
  const Client& second = join();
  patch(R"({"max_threads": 16})", "settle?process_index=1");
  EXPECT_EQ(first.setting("settle"), 4);
  EXPECT_EQ(second.setting("settle"), 16);
  close(second.link);
  advance(10min);
  const Client& next = join();
  EXPECT_EQ(next.index, 1U);
  EXPECT_EQ(next.setting("settle"), 4);
}

TEST_F(Changing, ResetRemovesEveryOverrideAndMayBeRepeated) {
  const Client& client = join();
  patch(R"({"max_threads": 8})");
  patch(R"({"max_threads": 16, "ttl": "1m"})", "settle?process_index=0");
  EXPECT_EQ(reset().body["removed"], 2);
  EXPECT_EQ(client.setting("settle"), 4);
  EXPECT_EQ(settle_metric("override_active"), 0);
  EXPECT_EQ(reset().body["removed"], 0);
}

TEST_F(Changing, ResetOfOneProcessLeavesTheOverrideForAllAndSaysSo) {
  const Client& client = join();
  patch(R"({"max_threads": 8})");
  patch(R"({"max_threads": 16})", "settle?process_index=0");
  EXPECT_EQ(reset("settle/override?process_index=0").status, 200);
  EXPECT_EQ(client.setting("settle"), 8);
  EXPECT_EQ(reset("settle/override?process_index=0").status, 409);
}

TEST_F(Changing, TheOverrideOfAnApplicationThatIsDownCanBeSeenAndReset) {
  const Client& client = join();
  patch(R"({"max_threads": 16})");
  close(client.link);
  EXPECT_EQ(get("overrides").body["overrides"][0]["pool"], "settle");
  EXPECT_EQ(reset().body["removed"], 1);
  EXPECT_EQ(join().setting("settle"), 4);
}

TEST_F(Changing, AStoredOverrideThatANewVersionCannotTakeIsShownAsLeftOut) {
  const Client& old_version = join();
  patch(R"({"max_threads": 16})");
  close(old_version.link);
  Client& new_version = make_client("shop", {"settle"});
  new_version.bound = 10;
  connect(new_version);
  EXPECT_EQ(first_pool()["layers"][0]["refusal"], "max_threads 16 is above the bound of 10");
  EXPECT_EQ(settle_metric("refused_layers", 1), 1);
  EXPECT_EQ(settle_metric("override_active", 1), 0);
}

TEST_F(Changing, LowerSourcesComeBelowTheOverrides) {
  struct Policy : LayerSource {
    void add_layers(const PoolSnapshot& /*pool*/, wire::SetLayers& stack) const override {
      add_layer(stack, "policy", {});
    }
  } const policy;
  Client& client = join();
  patch(R"({"max_threads": 16})");
  auto pool = std::make_shared<PoolSnapshot>();
  pool->process = {"shop", 0};
  pool->name = "settle";
  pool->link = client.link;
  pool->latest = std::make_shared<Reading>(clock.now(), client.pools["settle"]);

  PoolTable table(clock, 1, 1000);
  CommandChannel commands(*this);
  OverrideStore overrides(core->state(), clock);
  ChangeLog changes(core->state(), clock);
  Controller({clock, table, commands, overrides, changes, {&policy}}, 1s)
      .send_stacks({pool}, "policy");
  const wire::SetLayers& stack = client.commands.back().set_layers();
  ASSERT_EQ(stack.layers_size(), 2);
  EXPECT_EQ(stack.layers(0).name(), "policy");
  EXPECT_EQ(stack.layers(1).name(), "manual");
  EXPECT_EQ(stack.source(), "policy");
}

}  // namespace
}  // namespace poolwatch::agent
