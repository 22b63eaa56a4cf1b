// All that an agent sends to a client, in the notation of notation.h: framing, decoding and
// obeying. The process has the executors "settle" and "serial", the probe "io" and the breaker
// "bank".
#include <protozero/exception.hpp>

#include "client/src/report/conversation.h"
#include "tests/fuzz/fake_files.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/notation.h"
#include "wire.pb.h"

namespace poolwatch::fuzz {
namespace {

using contract::SettingId;
using contract::SettingValues;

std::vector<std::string> frames_in(std::string_view bytes, std::size_t at_a_time) {
  contract::FrameReader reader;
  std::vector<std::string> frames;
  for (std::size_t at = 0; at < bytes.size(); at += at_a_time) {
    reader.feed(bytes.substr(at, at_a_time));
    while (const auto frame = reader.next()) frames.emplace_back(*frame);
  }
  return frames;
}

bool same_time(std::optional<internal::TimePoint> time, bool present, std::uint64_t nanoseconds) {
  if (!time) return !present;
  return present && std::cmp_equal(time->time_since_epoch().count(),
                                   std::min<std::uint64_t>(nanoseconds, INT64_MAX));
}

bool same_layer(const internal::Layer& ours, const wire::Layer& theirs) {
  SettingValues values;
  bool all_known = true;
  for (const wire::Setting& setting : theirs.settings()) {
    const contract::SettingSpec* spec = contract::find_setting(setting.name());
    if (spec != nullptr) values[spec->id] = setting.value();
    all_known &= spec != nullptr;
  }
  return ours.name == theirs.name() && ours.values == values && ours.preset == theirs.preset() &&
         ours.required == theirs.required() && ours.unknown_setting.empty() == all_known &&
         same_time(ours.expires_at, theirs.has_expires_at(), theirs.expires_at());
}

bool same_command(const internal::Command& ours, const wire::Command& theirs) {
  const auto stack = ours.set_layers.value_or(internal::LayersCommand{});
  const auto inspect = ours.inspect.value_or(internal::inspect::Request{});
  return ours.id == theirs.id() && ours.pool == theirs.pool() &&
         (ours.subject ? static_cast<int>(*ours.subject) == theirs.subject()
                       : !wire::Subject_IsValid(theirs.subject())) &&
         same_time(ours.obey_until, theirs.has_obey_until(), theirs.obey_until()) &&
         ours.set_layers.has_value() == theirs.has_set_layers() &&
         std::ranges::equal(stack.layers, theirs.set_layers().layers(), same_layer) &&
         stack.dry_run == theirs.set_layers().dry_run() &&
         stack.status_only == theirs.set_layers().status_only() &&
         stack.source == theirs.set_layers().source() &&
         ours.inspect.has_value() == theirs.has_inspect() &&
         inspect.profile_for.count() == theirs.inspect().profile_milliseconds() &&
         inspect.most_threads == theirs.inspect().most_threads() &&
         inspect.busiest == theirs.inspect().busiest();
}

bool same_message(const internal::AgentMessage& ours, const wire::AgentMessage& theirs) {
  if (const auto* command = std::get_if<internal::Command>(&ours)) {
    return theirs.has_command() && same_command(*command, theirs.command());
  }
  if (const auto* welcome = std::get_if<internal::Welcome>(&ours)) {
    return theirs.has_welcome() && welcome->process_index == theirs.welcome().process_index();
  }
  if (const auto* lease = std::get_if<internal::Lease>(&ours)) {
    const wire::Degradation& asked = theirs.degradation();
    return theirs.has_degradation() && same_time(lease->expires_at, true, asked.expires_at()) &&
           std::cmp_equal(lease->level, std::min<std::uint32_t>(asked.level(), INT32_MAX));
  }
  if (const auto* refusal = std::get_if<internal::AgentRefusal>(&ours)) {
    return theirs.has_refusal() && theirs.refusal().reason().starts_with(refusal->reason) &&
           refusal->pool.has_value() == theirs.refusal().has_pool() &&
           refusal->pool.value_or("") == theirs.refusal().pool();
  }
  if (const auto* malformed = std::get_if<internal::Malformed>(&ours)) {
    // The client's limits; and groups and reserved field numbers, which proto3 cannot declare.
    return (theirs.ByteSizeLong() > contract::kMaxNameBytes &&
            malformed->cause.contains(" too ")) ||
           malformed->cause == protozero::unknown_pbf_wire_type_exception().what() ||
           malformed->cause == protozero::invalid_tag_exception().what();
  }
  return theirs.body_case() == wire::AgentMessage::BODY_NOT_SET;
}

/// As protoc's classes write it, since they merge a message that comes twice and the client need
/// not.
void compare_with_protoc(const std::string& frame) {
  wire::AgentMessage theirs;
  if (!theirs.ParseFromString(frame)) return;
  require(same_message(internal::decode_agent_message(theirs.SerializeAsString()), theirs),
          "the client reads what protoc's classes wrote");
}

/// Checks what it is given against what its code allows.
class BoundedPool : public internal::WatchedPool {
 public:
  BoundedPool(internal::CodeLayer code, std::int64_t most_threads)
      : code_(std::move(code)), most_threads_(most_threads) {}

  internal::Reading read() override { return {}; }
  std::vector<internal::RunningTask> running() override { return {}; }
  internal::Load take_peak() override { return {}; }

  void apply(const SettingValues& settings) override {
    require(!contract::find_fault(settings), "merged settings are valid");
    require(settings[SettingId::max_threads] <= most_threads_ &&
                settings[SettingId::queue_capacity] <= 1'000'000,
            "merged settings are within bounds");
    for (const contract::SettingSpec& spec : contract::kSettings) {
      require(settings[spec.id].has_value() == code_.written[spec.id].has_value(),
              "a pool has the settings that its code gave it", spec.name);
    }
    const auto kept = [&](SettingId id) { return settings[id] == code_.written[id]; };
    require((kept(SettingId::when_full) || !code_.bounds.when_full.empty()) &&
                (kept(SettingId::queue_timeout) || code_.bounds.queue_timeout) &&
                (kept(SettingId::rate_limit) || code_.bounds.rate_limits.value_or(true)),
            "nothing changes what the code relies on");
    if (settings[SettingId::max_threads] == 13) throw std::runtime_error("a callback fails");
  }

 private:
  const internal::CodeLayer code_;
  const std::int64_t most_threads_;
};

void add_pools(internal::Registry& registry) {
  const auto add = [&](const char* name, internal::CodeLayer code, std::int64_t most_threads) {
    for (const contract::SettingSpec& spec : contract::settings_of(code.subject)) {
      if (!code.is_probe() || internal::probe_may_have(spec.id)) code.written[spec.id] = spec.min;
    }
    registry.claim(name, /*to_list=*/true, code.subject)
        ->attach(std::make_shared<BoundedPool>(code, most_threads), code);
  };
  const Bounds wide{.max_threads = 160, .when_full = {WhenFull::block}, .queue_timeout = true};
  add("settle", {.written = {}, .bounds = wide, .cpus = 2}, 160);
  add("serial", {.written = {}, .bounds = {.rate_limits = false}, .cpus = 2, .began_serial = true},
      1);
  add("io", {.written = {}, .bounds = {}, .resizable = false}, 1);
  add("bank", {.written = {}, .bounds = {}, .subject = contract::Subject::breaker}, 0);
}

void converse(const std::vector<std::string>& frames) {
  const FakeFiles no_cgroups({});
  internal::Registry registry;
  add_pools(registry);
  internal::Conversation conversation(registry, {"shop", "id", 1, std::nullopt});
  std::vector<std::uint64_t> asked;
  for (const std::string& frame : frames) {
    const internal::AgentMessage message = internal::decode_agent_message(frame);
    const auto* command = std::get_if<internal::Command>(&message);
    // It would be answered by another thread, up to a minute later.
    if (command && command->inspect && registry.find_listed(command->pool)) continue;
    if (command && !conversation.failure()) asked.push_back(command->id);
    std::string bytes;
    contract::append_frame(bytes, frame);
    conversation.receive(bytes);
  }
  for (const auto& [record, live] : registry.listed()) {
    record->expire_layers(internal::TimePoint::max());
  }

  std::string output(conversation.output());
  conversation.consume(output.size());
  output += conversation.output();
  std::vector<std::uint64_t> answered;
  wire::ClientMessage message;
  for (const std::string& frame : frames_in(output, output.size())) {
    require(message.ParseFromString(frame), "protoc's classes read what the client wrote");
    if (message.has_reply()) answered.push_back(message.reply().command_id());
  }
  require(message.has_process(), "every frame is within the limit");
  require(asked == answered, "each command has one reply");
}

}  // namespace

void fuzz_commands(std::string_view input) {
  const std::string bytes = assemble(input);
  const std::vector<std::string> frames = frames_in(bytes, bytes.size());
  require(frames == frames_in(bytes, 1 + input.size() % 23), "frames survive any cutting");
  std::string rejoined;
  for (const std::string& frame : frames) {
    contract::append_frame(rejoined, frame);
    compare_with_protoc(frame);
  }
  require(bytes.starts_with(rejoined), "frames hold what was sent");
  converse(frames);
}

}  // namespace poolwatch::fuzz
