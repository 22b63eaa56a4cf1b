#include "tests/agent/fake_process.h"

#include <fmt/core.h>

#include <algorithm>

#include "proto/framing.h"

namespace poolwatch::agent {
namespace {

template <typename Items>
auto& item_named(Items& items, const std::string& name) {
  for (auto& item : items) {
    if (item.name() == name) return item;
  }
  auto& added = *items.Add();
  added.set_name(name);
  return added;
}

void put_setting(google::protobuf::RepeatedPtrField<wire::Setting>& settings,
                 const std::string& name, std::int64_t value, const std::string& layer) {
  item_named(settings, name).set_value(value);
  item_named(settings, name).set_layer(layer);
}

std::string framed_report(const wire::PoolReport& report) {
  wire::ClientMessage message;
  *message.mutable_pool() = report;
  return framed(message);
}

}  // namespace

std::string framed(const wire::ClientMessage& message) {
  std::string bytes;
  contract::append_frame(bytes, message.SerializeAsString());
  return bytes;
}

FakeProcess::FakeProcess(const std::string& application, const std::string& process_id,
                         const std::vector<std::string>& pool_names) {
  hello.set_application(application);
  hello.set_process_id(process_id);
  hello.set_pid(77);
  for (const std::string& name : pool_names) add_pool(name);
}

wire::PoolReport& FakeProcess::add_pool(const std::string& name) {
  wire::PoolReport& pool = pools[name];
  pool.set_name(name);
  pool.set_kind("executor");
  pool.set_generation(1);
  *pool.mutable_configuration() = merge({}, wire::POOL);
  pool.mutable_gauges()->set_threads(2);
  pool.mutable_counters()->mutable_wait();
  pool.mutable_counters()->mutable_run();
  return pool;
}

wire::PoolReport& FakeProcess::add_breaker(const std::string& name, const std::string& pool) {
  wire::PoolReport& breaker = breakers[name];
  breaker.set_name(name);
  breaker.set_subject(wire::BREAKER);
  breaker.set_kind("breaker");
  breaker.set_generation(1);
  *breaker.mutable_configuration() = merge({}, wire::BREAKER);
  breaker.mutable_breaker()->set_pool(pool);
  breaker.mutable_breaker()->set_state("closed");
  for (const char* outcome : {"ok", "error", "timeout", "rejected", "short_circuited", "ignored"}) {
    breaker.mutable_breaker()->add_calls()->set_name(outcome);
  }
  return breaker;
}

std::string FakeProcess::greeting() const {
  wire::ClientMessage message;
  *message.mutable_hello() = hello;
  if (index) message.mutable_hello()->set_process_index(*index);
  std::string bytes = framed(message);
  for (const auto& [name, pool] : pools) bytes += report(name);
  for (const auto& [name, breaker] : breakers) bytes += breaker_report(name);
  return bytes + process_report();
}

std::string FakeProcess::process_report() const {
  wire::ClientMessage message;
  *message.mutable_process() = process;
  return framed(message);
}

std::string FakeProcess::report(const std::string& pool) const {
  return framed_report(pools.at(pool));
}

std::string FakeProcess::breaker_report(const std::string& breaker) const {
  return framed_report(breakers.at(breaker));
}

std::int64_t FakeProcess::breaker_setting(const std::string& breaker,
                                          const std::string& name) const {
  auto settings = breakers.at(breaker).configuration().settings();
  return item_named(settings, name).value();
}

std::int64_t FakeProcess::setting(const std::string& pool, const std::string& name) const {
  auto settings = pools.at(pool).configuration().settings();
  return item_named(settings, name).value();
}

wire::Configuration FakeProcess::merge(const wire::SetLayers& stack, wire::Subject subject) const {
  wire::Configuration merged;
  if (subject == wire::BREAKER) {
    put_setting(*merged.mutable_settings(), "timeout", 1'000'000'000, "code");
    put_setting(*merged.mutable_settings(), "force", 0, "code");
  } else {
    put_setting(*merged.mutable_settings(), "core_threads", 2, "code");
    put_setting(*merged.mutable_settings(), "max_threads", code_max_threads, "code");
    put_setting(*merged.mutable_settings(), "keep_alive", 60'000'000'000, "code");
    for (const auto& [name, value] : more_settings)
      put_setting(*merged.mutable_settings(), name, value, "code");
    put_setting(*merged.mutable_bounds(), "max_threads", bound, "");
  }
  merged.set_code_max_threads(code_max_threads);
  if (const auto queue = more_settings.find("queue_capacity"); queue != more_settings.end()) {
    merged.set_code_queue_capacity(queue->second);
  }
  *merged.mutable_layers() = stack.layers();
  for (wire::Layer& layer : *merged.mutable_layers()) {
    auto wanted = layer.settings();
    if (const std::int64_t max = item_named(wanted, "max_threads").value(); max > bound) {
      layer.set_refusal(fmt::format("max_threads {} is above the bound of {}", max, bound));
      continue;
    }
    for (const wire::Setting& one : layer.settings()) {
      put_setting(*merged.mutable_settings(), one.name(), one.value(), layer.name());
    }
  }
  return merged;
}

void FakeProcess::apply(const std::string& pool, const wire::SetLayers& stack,
                        const std::string& source) {
  apply(pools.at(pool), stack, source);
}

void FakeProcess::apply(wire::PoolReport& changed, const wire::SetLayers& stack,
                        const std::string& source) const {
  const wire::Configuration before =
      std::exchange(*changed.mutable_configuration(), merge(stack, changed.subject()));
  if (std::ranges::equal(before.settings(), changed.configuration().settings(), {},
                         &wire::Setting::value, &wire::Setting::value)) {
    return;
  }
  wire::NamedCount& count =
      item_named(*changed.mutable_counters()->mutable_config_changes(), source);
  count.set_count(count.count() + 1);
}

std::string FakeProcess::receive(const wire::AgentMessage& message) {
  if (message.has_welcome()) index = message.welcome().process_index();
  if (message.has_refusal()) refusals.push_back(message.refusal());
  if (message.has_degradation()) {
    process.set_degradation_level(std::max(own_level, message.degradation().level()));
    level_expires_at = message.degradation().expires_at();
    return process_report();
  }
  if (!message.has_command()) return "";

  const wire::Command& command = commands.emplace_back(message.command());
  const wire::SetLayers& stack = command.set_layers();
  wire::ClientMessage answer;
  wire::Reply& reply = *answer.mutable_reply();
  reply.set_command_id(command.id());
  reply.set_status(wire::Reply::OK);
  wire::PoolReport& target =
      (command.subject() == wire::BREAKER ? breakers : pools).at(command.pool());
  *reply.mutable_before() = target.configuration();
  *reply.mutable_after() = merge(stack, command.subject());
  for (const wire::Layer& layer : reply.after().layers()) {
    if (!layer.required() || layer.refusal().empty()) continue;
    reply.set_status(wire::Reply::OUT_OF_BOUNDS);
    reply.set_error(command.pool() + ": " + layer.refusal());
  }
  if (fails_with && command.has_obey_until() && !stack.dry_run()) {
    reply.set_status(*fails_with);
    reply.set_error(command.pool() + ": the pool's own words");
  }
  if (stack.status_only()) {
    reply.clear_before();
    reply.clear_after();
  }
  if (reply.status() != wire::Reply::OK || stack.dry_run()) return framed(answer);
  apply(target, stack, stack.source());
  return framed_report(target) + framed(answer);
}

}  // namespace poolwatch::agent
