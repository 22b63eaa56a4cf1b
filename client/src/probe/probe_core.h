#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "client/src/probe/backlog_history.h"
#include "client/src/report/watched_pool.h"
#include "client/src/system/fork.h"
#include "client/src/system/service_thread.h"
#include "client/src/task/instruments.h"
#include "poolwatch/probe.h"

namespace poolwatch::internal {

/// What only some wrapped tasks have.
struct TicketExtras {
  Tag tag;
  TaskLocals locals;
};

/// The state behind a Probe.
///
/// 1. Each thread that wraps or runs a task counts in its own cell, and the queue is the difference
///    of the sums. A task writes no shared cache line, not even a reference count.
/// 2. So tasks hold a plain pointer, and the core outlives its Probe until the counts show that
///    every task has ended. Counting its end is the last thing that a task does here.
/// 3. Peaks come from samples that tasks take in passing, at most one in 20 µs for each thread. A
///    peak is always just before a task starts or ends, and that is when they look.
class ProbeCore final : public WatchedPool, public std::enable_shared_from_this<ProbeCore> {
 public:
  ProbeCore(const std::string& name, const ProbeOptions& options, std::shared_ptr<Ledger> ledger);

  Reading read() override;
  std::vector<RunningTask> running() override { return instruments_.meter().running(); }
  Load take_peak() override;
  void apply(const contract::SettingValues& settings) override;

  bool overloaded() noexcept;

  /// The Probe is going: no more callbacks, and stay for the tasks that are still out.
  void outlive_probe();

  /// The calling thread's. Throws std::bad_alloc.
  Cell& cell() {
    const CachedCell& last = last_cell_;
    return last.probe == id_ ? *last.cell : find_cell();
  }

  void sample_if_due(Ticks now) {
    if (now >= next_sample_.load(std::memory_order_relaxed)) [[unlikely]] {
      sample_in_passing(now);
    }
  }

  /// Counts a task that was queued and will never run.
  void drop(RejectReason reason, std::string_view tag) noexcept;

  /// Counts a task that was never queued, and will never run.
  void refuse(RejectReason reason, std::string_view tag) noexcept {
    refused_.fetch_add(1);
    instruments_.meter().count_rejected(reason, tag);
  }

  /// A task wrapped before a fork belongs to the parent's counts.
  bool is_of_this_process() const { return fork_generation_ == Fork::generation(); }
  Instruments& instruments() { return instruments_; }

 private:
  struct CachedCell {
    std::uint64_t probe;
    Cell* cell;
  };
  class ThreadCells;

  Cell& find_cell();
  void call_resize(const Settings& sizes);
  void sample_in_passing(Ticks now) noexcept;
  /// Under sample_mutex_.
  Load sample();
  void stay_while_tasks_are_out();

  static inline constinit thread_local CachedCell last_cell_{0, nullptr};

  const std::uint64_t id_;
  const std::uint32_t fork_generation_ = Fork::generation();
  Instruments instruments_;
  alignas(kCacheLine) std::atomic<Ticks> next_sample_{0};
  std::atomic<bool> used_{false};
  /// As of the last sample.
  std::atomic<bool> overloaded_{false};

  alignas(kCacheLine) std::atomic<std::uint64_t> dropped_{0};
  std::atomic<std::uint64_t> refused_{0};
  std::mutex sample_mutex_;
  Load peak_;
  HostSignalMask signal_mask_;
  BacklogHistory backlog_;
  std::optional<std::uint64_t> overloaded_from_queued_;
  std::optional<std::uint64_t> overloaded_from_active_;
  bool knows_overload_ = false;

  /// Recursive, since a resize callback may ask for stats().
  std::recursive_mutex callbacks_mutex_;
  std::function<void(const Settings&)> resize_;
  std::function<std::size_t()> count_threads_;
  bool has_ended_ = false;
  std::optional<Settings> sizes_;
};

}  // namespace poolwatch::internal
