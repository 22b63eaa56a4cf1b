// One end of the socket sends as fast as it can, and never reads.
#include <gtest/gtest.h>

#include <thread>

#include "tests/faults/scene.h"
#include "tests/faults/wire_peer.h"

namespace poolwatch::test {
namespace {

constexpr std::int64_t kKibInMib = 1024;

void expect_growth_below(std::int64_t mib, const ChildProcess& process, std::int64_t from_kib) {
  if (kMemoryIsMeasurable) {
    EXPECT_LT(peak_memory_kib(process) - from_kib, mib * kKibInMib);
  }
}

std::string many_times(const std::string& frames, int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += frames;
  return bytes;
}

TEST(Floods, OfReportsHoldUpNoOtherProcess) {
  Scene scene;
  scene.add_process();
  const std::int64_t memory = peak_memory_kib(scene.agent.process());
  const WirePeer noisy(scene.agent);
  noisy.greet("noisy");
  const std::string reports = many_times(frame_of(report_of("chatter")), 1000);
  ASSERT_TRUE(noisy.send(reports));
  {
    const std::jthread flood([&](const std::stop_token& stop) {
      while (!stop.stop_requested() && noisy.send(reports)) {
      }
    });
    EXPECT_EQ(scene.resize(8).status, 200);
    scene.expect_threads(8);
  }
  expect_growth_below(8, scene.agent.process(), memory);
  scene.expect_good_end();
}

TEST(Floods, OfReportsThatAreSmallOnlyOnTheWireAreNotKept) {
  Scene scene;
  scene.add_process();
  const std::int64_t memory = peak_memory_kib(scene.agent.process());
  WirePeer bloated(scene.agent);
  bloated.greet("bloated");
  for (int i = 0; i < 15; ++i) {
    wire::ClientMessage message = report_of("pool-" + std::to_string(i));
    wire::Configuration& configuration = *message.mutable_pool()->mutable_configuration();
    wire::Layer& layer = *configuration.add_layers();
    for (int item = 0; item < 20'000; ++item) {
      if (i % 3 == 0) configuration.add_layers();
      if (i % 3 == 1) configuration.add_bounds();
      if (i % 3 == 2) layer.add_settings();
    }
    bloated.send(frame_of(message));
    ASSERT_TRUE(bloated.refusal().contains("more than"));
  }
  expect_growth_below(12, scene.agent.process(), memory);
  scene.expect_good_end();
}

class FloodingAgent : public testing::Test {
 protected:
  FloodingAgent() {
    shop.create("settle", 2);
    shop.complete("settle", 1000);
    memory = peak_memory_kib(shop.process());
    flooder.emplace(scene.agent.socket());
  }

  /// Sends `command` until the process stops taking it.
  void flood(const wire::AgentMessage& command) {
    const std::string frames = many_times(frame_of(command), 1000);
    for (int batch = 0; flooder->send(frames, 500ms); ++batch) {
      ASSERT_LT(batch, 500) << "the process takes commands whose answers it cannot send";
    }
    shop.complete("settle", 1000);
    expect_growth_below(12, shop.process(), memory);
  }

  Scene scene{{.at_once = false}};
  ScriptedProcess& shop = scene.processes.emplace_back(scene.agent);
  std::int64_t memory = 0;
  std::optional<WirePeer> flooder;
};

TEST_F(FloodingAgent, CostsTheApplicationLittleMemoryAndNoCount) {
  wire::AgentMessage message;
  message.mutable_command()->set_pool("settle");
  wire::Setting& setting =
      *message.mutable_command()->mutable_set_layers()->add_layers()->add_settings();
  setting.set_name("max_threads");
  setting.set_value(8);
  flood(message);

  flooder.reset();
  scene.agent.start();
  scene.expect_threads(Scene::kCodeThreads);
  scene.expect_good_end();
}

TEST_F(FloodingAgent, ThatAsksForStacksDoesNotKeepTheApplicationFromExiting) {
  wire::AgentMessage message;
  message.mutable_command()->set_pool("settle");
  message.mutable_command()->mutable_inspect();
  flood(message);

  EXPECT_TRUE(shop.process().wait().ok());
}

}  // namespace
}  // namespace poolwatch::test
