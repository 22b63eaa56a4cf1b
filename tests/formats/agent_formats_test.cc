// Today's agent reads what version 1 stored, and what its clients say.

#include <filesystem>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "agent/json.h"
#include "tests/agent/core_rig.h"
#include "tests/formats/recording.h"
#include "tests/support/child_process.h"
#include "tests/support/scrape.h"

namespace poolwatch::agent {
namespace {

using test::parsed;
using test::recorded_bytes;
using test::recorded_frames;

/// A later version may add members to an object, and nothing else.
void expect_all_of(const Json::Value& recorded, const Json::Value& today,
                   const std::string& where) {
  if (recorded.isObject() && today.isObject()) {
    for (const std::string& name : recorded.getMemberNames()) {
      expect_all_of(recorded[name], today[name], (where + '.').append(name));
    }
  } else if (recorded.isArray() && today.isArray() && recorded.size() == today.size()) {
    for (Json::ArrayIndex i = 0; i < recorded.size(); ++i) {
      expect_all_of(recorded[i], today[i], where + '.' + std::to_string(i));
    }
  } else {
    EXPECT_EQ(to_line(today), to_line(recorded)) << where;
  }
}

WallTime recorded_time(const Json::Value& item) {
  return WallTime(std::chrono::milliseconds(item["wall_ms"].asInt64()));
}

class StateOfVersionOne : public CoreRig {
 protected:
  StateOfVersionOne() {
    core.reset();
    std::filesystem::remove_all(options.state_dir);
    std::filesystem::copy(test::recorded_path("state"), options.state_dir);
    // Git does not keep this mode.
    std::filesystem::permissions(file("token"), std::filesystem::perms::owner_read);
    // A missing policy file calls for the last good one.
    options.policy = {.file = root / "missing.yaml", .region = "east"};
    clock.wall = recorded_time(recorded);
  }

  std::string file(const std::string& name) const { return options.state_dir + '/' + name; }

  void expect_recorded_answers() {
    for (const std::string& route : recorded["answers"].getMemberNames()) {
      expect_all_of(recorded["answers"][route], get(route).body, route);
    }
    EXPECT_EQ(metric("poolwatch_agent_state_healthy"), 1);
    const std::string hash = recorded["policy_hash"].asString();
    EXPECT_EQ(metric("poolwatch_agent_policy_info{hash=\"" + hash + "\"}"), 1);
  }

  /// The process that was connected, with nothing but the state to say which index it had.
  Client& rejoin() {
    Client& client = make_client("shop", {"v1-settle"});
    client.add_breaker("v1-settle", "v1-settle");
    const auto first = parsed<wire::ClientMessage>(recorded_frames("client.bin").front());
    client.hello.set_process_id(first.hello().process_id());
    connect(client);
    return client;
  }

  Answer put(const std::string& target, const std::string& body) {
    Request request = authorized("PUT", target);
    request.body = body;
    return call(request);
  }

  const Json::Value recorded = json(recorded_bytes("state-answers.json"));
};

TEST_F(StateOfVersionOne, GivesTheAnswersThatVersionOneGave) {
  restart();
  EXPECT_EQ(file_text(file("token")), recorded_bytes("state/token"));
  expect_recorded_answers();
  advance(1s);
  restart();
  expect_recorded_answers();
}

TEST_F(StateOfVersionOne, PutsEveryLayerAndTheLevelBackInForce) {
  restart();
  const Client& newcomer = join("shop", {"v1-settle"});
  const Client& shop = rejoin();
  advance(1s);
  EXPECT_EQ(shop.index, 1);
  EXPECT_EQ(newcomer.index, 2) << "index 0 still rests";

  std::string stack;
  for (const wire::Layer& layer : shop.pools.at("v1-settle").configuration().layers()) {
    stack += layer.name() + '/' + layer.preset() + ' ';
  }
  EXPECT_EQ(stack, "policy/ policy/ schedule/always degradation/shed manual/ manual/ manual/peak ");
  EXPECT_EQ(shop.setting("v1-settle", "core_threads"), 3);
  EXPECT_EQ(shop.setting("v1-settle"), 20);
  EXPECT_EQ(newcomer.setting("v1-settle"), 16);
  EXPECT_EQ(shop.breaker_setting("v1-settle"), Duration(2s).count());
  EXPECT_EQ(shop.breaker_setting("v1-settle", "error_percent"), 25);
  EXPECT_EQ(shop.process.degradation_level(), 2);
  EXPECT_EQ(newcomer.process.degradation_level(), 0);
  EXPECT_EQ(get("degradation?process_index=1").body["processes"][0]["reason"],
            "set by hand: drill");
}

TEST_F(StateOfVersionOne, KeepsItsTimes) {
  restart();
  const Client& shop = rejoin();
  const auto pass = [this, start = clock.now()](std::chrono::seconds since_start) {
    advance(std::chrono::ceil<std::chrono::milliseconds>(start + since_start - clock.now()));
  };
  pass(9min);
  EXPECT_EQ(join("shop", {}).index, 2);
  pass(10min);
  EXPECT_EQ(join("shop", {}).index, 0);
  pass(59min);
  EXPECT_EQ(shop.process.degradation_level(), 2);
  pass(60min);
  EXPECT_EQ(shop.process.degradation_level(), 0);
  pass(109min);
  EXPECT_EQ(get("schedules").body["forecasts"][0]["phase"], "waiting");
  pass(110min);
  EXPECT_EQ(get("schedules").body["forecasts"][0]["phase"], "lead");
}

TEST_F(StateOfVersionOne, WithinItsBootKeepsItsTimesWhateverTheWallClockSays) {
  struct SameBoot : FakeClock {
    std::string boot_id() const override { return "00000000-0000-4000-8000-000000000001"; }
  } same_boot;
  same_boot.monotonic = from_wire(recorded["monotonic_ns"].asUInt64());
  same_boot.wall = clock.wall + 24h;
  core.emplace(options, same_boot, *this);
  const Client& shop = rejoin();
  core->maintain();
  EXPECT_EQ(shop.process.degradation_level(), 2);
  EXPECT_EQ(join("shop", {}).index, 2);
  EXPECT_EQ(get("overrides").body["overrides"].size(), 5);
  same_boot.monotonic += 30min;
  EXPECT_EQ(get("overrides").body["overrides"].size(), 3);
  core.reset();
}

TEST_F(StateOfVersionOne, CarriesOnWithALevelThatItGaveUntilThatIsVoid) {
  const std::string given = recorded_bytes("degraded.json");
  const WallTime void_at(
      std::chrono::milliseconds(json(given)["degraded"][0]["void_at_ms"].asInt64()));
  write_text(options.policy.file, "degradation: [{level: 2, cpu_above: 80%}]");
  for (const auto& [time, level] : {std::pair(void_at - 1s, 2), std::pair(void_at, 0)}) {
    write_text(file("degraded.json"), given);
    clock.wall = time;
    restart();
    Client& client = make_client("bank", {"pay"});
    client.hello.set_process_id("v1-degraded");
    client.process.set_degradation_level(2);
    connect(client);
    core->maintain();
    EXPECT_EQ(client.process.degradation_level(), level);
  }
}

TEST_F(StateOfVersionOne, IsSetAsideWholeIfItSaysThatItIsOfALaterVersion) {
  std::map<std::string, std::string> later = {{"last-good-policy.yaml", "later_key: []\n"}};
  for (const auto& entry : std::filesystem::directory_iterator(options.state_dir)) {
    if (entry.path().extension() != ".json") continue;
    Json::Value document = json(file_text(entry.path()));
    document["format"] = 1000;
    later[entry.path().filename()] = to_line(document);
  }
  for (const auto& [name, content] : later) write_text(file(name), content);
  write_text(file("later.json"), "a file that this version does not know");

  restart();
  EXPECT_EQ(metric("poolwatch_agent_state_healthy"), 0);
  EXPECT_EQ(get("overrides").body["overrides"].size(), 0);
  join();
  patch(R"({"max_threads": 16})");
  put("degradation", R"({"level": 1})");
  put("pools/settle/forecast", R"({"rate": 10, "ttl": "1h"})");
  write_text(options.policy.file, "pools: []");
  core->refresh_policy(true);
  advance(1s);

  for (const auto& [name, content] : later) {
    EXPECT_NE(file_text(file(name)), "") << name << " was never written, so this shows nothing";
    EXPECT_EQ(file_text(file(name + ".damaged-1")), content);
  }
  EXPECT_EQ(file_text(file("later.json")), "a file that this version does not know");
}

/// Plays a recording of a client. The agent's commands get the replies that were recorded.
class ClientOfVersionOne : public CoreRig, public testing::WithParamInterface<const char*> {
 public:
  void send(LinkId /*link*/, const wire::AgentMessage& message) override {
    if (message.has_welcome()) index = message.welcome().process_index();
    if (message.has_refusal()) {
      EXPECT_EQ(message.refusal().pool(), "v1-extra") << message.refusal().reason();
    }
    if (!message.has_command() || std::exchange(playing_, true)) return;
    while (played_ < end_of_request && !play_next(message.command().id())) {
    }
    playing_ = false;
  }

 protected:
  ClientOfVersionOne() {
    // As in the recording, where it made the agent refuse "v1-extra".
    options.max_pools = 8;
    restart();
    open(client_);
  }

  void play_until(std::size_t end) {
    playing_ = true;
    while (played_ < end) play_next(0);
    playing_ = false;
  }

  std::optional<std::uint32_t> index;
  std::size_t end_of_request = 0;

 private:
  /// Returns whether it was a reply.
  bool play_next(std::uint64_t command_id) {
    std::string message = frames_.at(played_++);
    const bool is_reply = parsed<wire::ClientMessage>(message).has_reply();
    if (is_reply) {
      // To protobuf this overwrites the one field, so the recorded bytes need no rewriting.
      protozero::pbf_writer writer(message);
      protozero::pbf_writer(writer, 4).add_uint64(1, command_id);
    }
    std::string frame;
    contract::append_frame(frame, message);
    say(client_, frame);
    return is_reply;
  }

  const std::vector<std::string> frames_ = recorded_frames(GetParam());
  Client& client_ = make_client("unused", {});
  std::size_t played_ = 0;
  bool playing_ = false;
};

TEST_P(ClientOfVersionOne, IsShownAsVersionOneShowedIt) {
  const Json::Value requests = json(recorded_bytes("wire/requests.json"))["requests"];
  ASSERT_GT(requests.size(), 0);
  for (const Json::Value& recorded : requests) {
    clock.monotonic = from_wire(recorded["monotonic_ns"].asUInt64());
    clock.wall = recorded_time(recorded);
    play_until(recorded["first_frame"].asUInt());
    end_of_request = recorded["end_frame"].asUInt();
    Request request = authorized(recorded["method"].asString(), recorded["target"].asString());
    if (recorded.isMember("body")) request.body = to_line(recorded["body"]);
    const Answer answer = call(request);
    EXPECT_EQ(answer.status, recorded["status"].asInt()) << request.path << ": " << answer.error();
    expect_all_of(recorded["answer"], answer.body, request.path);
  }
  EXPECT_EQ(index, 1);

  const test::Scrape today(scrape());
  const test::Scrape recorded(recorded_bytes("wire/scrape.txt"));
  ASSERT_GT(recorded.samples().size(), 0);
  for (const test::Sample& sample : recorded.samples()) {
    EXPECT_EQ(today.sum(sample.name, sample.labels), sample.value)
        << sample.name << testing::PrintToString(sample.labels);
  }
  EXPECT_EQ(today.sum("poolwatch_agent_bad_frames_total"), 0);
}

INSTANTIATE_TEST_SUITE_P(Recorded, ClientOfVersionOne,
                         testing::Values("client.bin", "client-later.bin"));

/// What today's wire.proto makes of a transcript, which has the fields by name.
std::string encoded_today(const std::string& transcript) {
  const test::Outcome protoc =
      test::run({POOLWATCH_PROTOC, "-I", POOLWATCH_SOURCE_DIR, "--encode=poolwatch.wire.Transcript",
                 "tests/formats/recording.proto"},
                {}, recorded_bytes("wire/" + transcript));
  EXPECT_TRUE(protoc.ok()) << protoc.err;
  return protoc.out;
}

// Both sides could renumber a field together, and no other test would notice.
TEST(WireOfVersionOne, EveryFieldKeepsItsNumberAndType) {
  const auto expect_same = [](const auto& kind, const std::string& side) {
    const std::string transcript = encoded_today(side + ".txt");
    protozero::pbf_reader messages(transcript);
    for (const std::string& frame : recorded_frames(side + ".bin")) {
      ASSERT_TRUE(messages.next());
      // The client's own encoder may order fields otherwise than protoc.
      ASSERT_EQ(parsed<std::decay_t<decltype(kind)>>(frame).SerializeAsString(),
                messages.get_bytes())
          << side;
    }
    EXPECT_FALSE(messages.next());
  };
  expect_same(wire::ClientMessage(), "client");
  expect_same(wire::AgentMessage(), "agent");
  EXPECT_TRUE(encoded_today("rest.txt") == recorded_bytes("wire/rest.bin"));
}

}  // namespace
}  // namespace poolwatch::agent
