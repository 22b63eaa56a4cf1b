#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/control/change_log.h"
#include "agent/control/layer_source.h"
#include "agent/control/override_store.h"
#include "agent/control/selector.h"
#include "agent/ingest/command_channel.h"

namespace poolwatch::agent {

struct ChangeRequest {
  /// They have passed contract::find_fault().
  contract::SettingValues settings;
  std::optional<Duration> ttl;
  std::string reason;
  bool dry_run = false;
  /// The preset that the settings come from, if any.
  std::string preset = {};
};

/// A change that every targeted pool confirmed.
struct Outcome {
  struct Confirmation {
    PoolPointer pool;
    wire::Reply reply;
  };
  /// If the change was of one key.
  PoolKey key;
  std::vector<Confirmation> confirmations;
  std::optional<Instant> expires_at;
  /// For a reset: how many overrides it ended.
  std::size_t removed = 0;
  /// Why the change would not outlast a restart of the agent, if so.
  std::optional<std::string> storage_fault;
};

/// Decides each pool's stack of layers, and gets it there. A breaker is treated as a pool is.
///
/// 1. The store holds only what every targeted pool has confirmed.
/// 2. A failed attempt ends by sending the store's stack to all pools of its key, which withdraws
///    it. So does a good one if anything else sent, or meant to send, a stack for the key during
///    its turn: that reaches a pool that appeared meanwhile, or was given the older stack.
/// 3. Changes of one key take turns. Those of different keys do not wait for each other.
/// 4. The log is written before the store, so a crash leaves no change in force without its entry.
///    What the next agent takes back gets an entry of its own.
class Controller {
 public:
  struct Parts {
    const Clock& clock;
    PoolTable& table;
    CommandChannel& commands;
    OverrideStore& overrides;
    ChangeLog& changes;
    /// Lowest first.
    std::vector<const LayerSource*> lower_sources;
  };

  /// A pool has `patience` to confirm a change.
  Controller(Parts parts, Duration patience) : parts_(std::move(parts)), patience_(patience) {}

  /// Both need a selector that names a pool. With `preset`, a reset ends only the overrides that
  /// come from it.
  Result<Outcome> change(const Selector& selector, const ChangeRequest& request);
  Result<Outcome> reset(const Selector& selector, const std::string& preset = {});

  /// The same for several keys, as one change: all of them confirm it, or none keeps it. Each key
  /// has its own settings, in place of the request's.
  Result<Outcome> change_all(const std::map<PoolKey, contract::SettingValues>& settings,
                             std::optional<std::uint32_t> process_index,
                             const ChangeRequest& request);
  Result<Outcome> reset_all(const std::set<PoolKey>& keys,
                            std::optional<std::uint32_t> process_index, const std::string& preset);

  /// Gives a pool that is new to its link its stack, and logs what it changed by itself.
  void on_update(const PoolTable::Update& update);

  /// Sends the present stacks, without waiting. Pools count what moves as a change from `source`;
  /// without one, from the source whose layers they lack.
  void send_stacks(const std::vector<PoolPointer>& pools, std::optional<std::string_view> source);

  /// For stacks that are sent again and again. It leaves out a pool whose manual change is under
  /// way, which the stored stack would take back for a moment.
  void renew_stacks(std::vector<PoolPointer> pools, std::string_view source);

  /// The live pools that a request about one name means: at least one, and all of one application.
  Result<std::vector<PoolPointer>> targets(const Selector& selector) const;

 private:
  class Turn;
  struct Attempt {
    std::map<PoolKey, Overrides> overrides;
    std::vector<PoolPointer> pools;
    /// Whether the last override of each key is new, so that a pool must take it or fail.
    bool top_is_required = false;

    /// Returns the number of `its_pools`.
    std::size_t add(const PoolKey& key, Overrides its_overrides,
                    const std::vector<PoolPointer>& its_pools);
  };

  enum class Asking : std::uint8_t { for_status, for_preview, to_apply };

  // controller.cc
  std::vector<std::optional<wire::Reply>> ask(const Attempt& attempt, Asking asking) const;
  Result<Outcome> judge(const Attempt& attempt,
                        std::vector<std::optional<wire::Reply>> replies) const;
  Result<Outcome> carry_out(const Attempt& attempt, const Change& entry);
  void withdraw(const Attempt& attempt, const std::vector<std::optional<wire::Reply>>& replies);
  void send_stored_stacks(const PoolKey& key);
  bool is_undisturbed(const PoolKey& key);
  void log_outcome(const Attempt& attempt, const Outcome& outcome, Change entry) const;

  // stack_delivery.cc
  wire::Command stack_command(const PoolSnapshot& pool, const Overrides& overrides) const;
  /// Gives a pool that this agent has never seen its stack.
  void adopt(const PoolPointer& pool);

  const Parts parts_;
  const Duration patience_;

  /// Held from reading a stack to sending it, so that an older stack never follows a newer.
  std::mutex send_mutex_;
  /// The keys for which only their present turn has had a stack to send.
  std::set<PoolKey> undisturbed_keys_;

  std::mutex turn_mutex_;
  std::condition_variable turn_ended_;
  std::set<PoolKey> busy_keys_;
};

}  // namespace poolwatch::agent
