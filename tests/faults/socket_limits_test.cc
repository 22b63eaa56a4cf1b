#include <sys/resource.h>

#include "tests/faults/capped.h"

namespace poolwatch::test {
namespace {

TEST_F(CappedAgent, KeepsTheLimitsOfAReport) {
  scene.add_process();
  const auto with = [](auto add) {
    return [add](std::size_t count) {
      wire::ClientMessage message = report_of("pool");
      for (std::size_t i = 0; i < count; ++i) add(*message.mutable_pool(), std::to_string(i));
      return message;
    };
  };
  const std::vector<Limit<wire::ClientMessage>> limits = {
      {256, "above 256 bytes", [](auto n) { return report_of(std::string(n, 'a')); }},
      {200, "a tag more than 200", with([](auto& pool, const auto& name) {
         pool.mutable_counters()->add_tags()->set_tag(name);
       })},
      {64, "thread-local more than 64", with([](auto& pool, const auto& name) {
         pool.mutable_counters()->add_leaks()->set_name(name);
       })},
      {80, "more than 80 layers", with([](auto& pool, const auto& name) {
         pool.mutable_configuration()->add_layers()->set_name(name);
       })},
      {64, "more than 64 settings", with([](auto& pool, const auto& name) {
         pool.mutable_configuration()->add_bounds()->set_name(name);
       })},
      {32, "more than 32 faults", with([](auto& pool, const auto& name) {
         pool.mutable_counters()->mutable_thread_seconds()->add_faults(name);
       })},
      {32, "reason more than 32", with([](auto& pool, const auto& name) {
         pool.mutable_counters()->add_rejected()->set_name(name);
       })},
      {262'144, "262144",
       [](auto n) {
         wire::ClientMessage message = report_of("pool");
         std::string& kind = *message.mutable_pool()->mutable_kind();
         kind.resize(n / 2, 'a');
         kind.resize(kind.size() + n - message.ByteSizeLong(), 'a');
         return message;
       }},
  };
  for (const auto& [most, refusal, report] : limits) {
    EXPECT_EQ(refusal_of("other", report(most)), "");
    const std::string past = refusal_of("other", report(most + 1));
    EXPECT_TRUE(past.contains(refusal)) << past;
  }
  EXPECT_EQ(refusal_of(std::string(256, 'a'), report_of("pool")), "");
  EXPECT_TRUE(refusal_of(std::string(257, 'a'), report_of("pool")).contains("above 256 bytes"));
}

TEST_F(CappedAgent, HoldsItsDefaultNumberOfClientsAndPools) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  std::list<WirePeer> peers;
  for (int i = 0; i < 1000; ++i) {
    const WirePeer& peer = peers.emplace_back(scene.agent);
    peer.greet("crowd", std::to_string(i));
    peer.send(frame_of(report_of("a")) + frame_of(report_of("b")));
  }
  ASSERT_TRUE(eventually(
      [&] { return scene.agent.api("GET", "/api/v1/pools/b?process_index=999").status == 200; }));

  EXPECT_TRUE(refusal_of("other", report_of("a")).contains("its limit of 1000 clients"));
  peers.back().send(frame_of(report_of("c")));
  EXPECT_TRUE(peers.back().refusal().contains("its limit of 2000 pools"));
  const Scrape page(scene.agent.metrics_text(), "poolwatch_agent_");
  EXPECT_EQ(page.sum("poolwatch_agent_pools"), 2000);
  EXPECT_EQ(page.sum("poolwatch_agent_refusals_total"), 2);
}

TEST_F(CappedAgent, HoldsItsDefaultNumberOfSeries) {
  WirePeer peer(scene.agent);
  peer.greet("tagged");
  const auto series = [this] {
    const std::string page = scene.agent.metrics_text();
    return std::ranges::count(page, '\n');
  };
  const auto send_pools = [&peer](const std::string& name, int count, int tags) {
    for (int pool = 0; pool < count; ++pool) {
      wire::ClientMessage message = report_of(name + std::to_string(pool));
      wire::Counters& counters = *message.mutable_pool()->mutable_counters();
      counters.mutable_wait();
      counters.mutable_run();
      for (int tag = 0; tag < tags; ++tag) counters.add_tags()->set_tag(std::to_string(tag));
      peer.send(frame_of(message));
    }
  };
  // They would make 1.1 million.
  send_pools("many-tags-", 1000, 200);
  send_pools("plain-", 1000, 0);
  EXPECT_TRUE(peer.refusal().contains("its limit of 600000 series"));
  EXPECT_TRUE(scene.agent.process().err().contains("left out tags"));
  const auto shown = series();
  EXPECT_GT(shown, 400'000);
  EXPECT_LE(shown, 600'000);
}

TEST_F(CappedAgent, LetsOnlySoManyIndexesRest) {
  const auto index_for = [this](int process) {
    WirePeer peer(scene.agent);
    peer.greet("brief", std::to_string(process));
    const std::uint32_t index = peer.welcome();
    peer.leave();
    return index;
  };
  for (int process = 0; process <= 4097; ++process) ASSERT_EQ(index_for(process), process);
  EXPECT_EQ(index_for(4098), 0);
}

}  // namespace
}  // namespace poolwatch::test
