// How a Controller builds each pool's stack of layers, and sends it without waiting.

#include "agent/control/controller.h"
#include "agent/control/settings_json.h"

namespace poolwatch::agent {
namespace {

/// The highest kind of layer whose settings are not the same in the two stacks.
std::string changed_source(const wire::Configuration& held, const wire::SetLayers& wanted) {
  const auto settings_of = [](const auto& stack, std::string_view name) {
    Json::Value settings;
    for (const wire::Layer& layer : stack.layers()) {
      // Autotune's layer is empty while it only watches.
      if (layer.name() == name && !layer.settings().empty())
        settings.append(settings_json(layer.settings()));
    }
    return settings;
  };
  for (auto name = kChangeSources.rbegin(); name != kChangeSources.rend(); ++name) {
    if (settings_of(held, *name) != settings_of(wanted, *name)) return std::string(*name);
  }
  return std::string(kManual);
}

}  // namespace

wire::Command Controller::stack_command(const PoolSnapshot& pool,
                                        const Overrides& overrides) const {
  wire::Command command;
  wire::SetLayers& stack = *command.mutable_set_layers();
  stack.set_source(std::string(kManual));
  for (const LayerSource* source : parts_.lower_sources) {
    pool.subject == Subject::pool ? source->add_layers(pool, stack)
                                  : source->add_breaker_layers(pool, stack);
  }
  for (const Override& one : overrides) {
    if (!one.applies_to(pool.process.index)) continue;
    wire::Layer& layer = add_layer(stack, kManual, one.settings);
    layer.set_preset(one.preset);
    if (one.expires_at) layer.set_expires_at(to_wire(*one.expires_at));
  }
  return command;
}

void Controller::on_update(const PoolTable::Update& update) {
  const auto& [previous, current] = update;
  if (previous) parts_.changes.observe(*previous, *current, parts_.lower_sources);
  const bool seen = previous && previous->live() && previous->link == current->link &&
                    previous->report().generation() == current->report().generation();
  if (!current->live() || seen) return;
  previous ? send_stacks({current}, std::nullopt) : adopt(current);
}

void Controller::adopt(const PoolPointer& pool) {
  const std::scoped_lock lock(send_mutex_);
  undisturbed_keys_.erase(pool->key());
  wire::Command command = stack_command(*pool, parts_.overrides.of(pool->key()));
  const std::string source = changed_source(pool->report().configuration(), command.set_layers());
  command.mutable_set_layers()->set_source(source);
  // Only a pool that an earlier agent has changed by hand can have a change to take back.
  if (source != kManual || changes_from(*pool, kManual) == 0) {
    return parts_.commands.post({pool, std::move(command)});
  }
  Change entry{source, "restore", pool->key(), {pool->process.index}, {}, {}, {}};
  parts_.commands.post({pool, std::move(command)}, [this, entry](const wire::Reply& reply) mutable {
    entry.difference = settings_difference(settings_json(reply.before().settings()),
                                           settings_json(reply.after().settings()));
    if (!entry.difference.empty()) parts_.changes.record(entry);
  });
}

void Controller::renew_stacks(std::vector<PoolPointer> pools, std::string_view source) {
  const std::scoped_lock lock(turn_mutex_);
  {
    const std::scoped_lock sending(send_mutex_);
    for (const PoolPointer& pool : pools) undisturbed_keys_.erase(pool->key());
  }
  std::erase_if(pools,
                [this](const PoolPointer& pool) { return busy_keys_.contains(pool->key()); });
  send_stacks(pools, source);
}

void Controller::send_stacks(const std::vector<PoolPointer>& pools,
                             std::optional<std::string_view> source) {
  const std::scoped_lock lock(send_mutex_);
  for (const PoolPointer& pool : pools) {
    undisturbed_keys_.erase(pool->key());
    wire::Command command = stack_command(*pool, parts_.overrides.of(pool->key()));
    command.mutable_set_layers()->set_source(
        source ? std::string(*source)
               : changed_source(pool->report().configuration(), command.set_layers()));
    parts_.commands.post({pool, std::move(command)});
  }
}

}  // namespace poolwatch::agent
