#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "client/src/measure/cell.h"
#include "client/src/measure/ledger.h"
#include "client/src/measure/totals.h"

namespace poolwatch::internal {

/// A thread in a task, as seen from outside. It stays valid after the thread and the pool have
/// ended.
struct RunningTask {
  /// Whether the thread is still in that task, so that what was learnt of it meanwhile is the
  /// task's.
  bool goes_on() const { return cell->running_since.get() == since; }
  /// Empty if it has none, or has ended.
  std::string tag() const;

  std::shared_ptr<Cell> cell;
  pid_t thread_id;
  Ticks since;
};

/// One pool's measurements: a cell for each thread, and the sum over them. An Executor and a Probe
/// both count here, so each metric is defined once.
///
/// 1. An ended thread's cell is folded into `folded_` under the lock that readers take, so no count
///    is ever missed or seen twice.
/// 2. Lock order: the meter, a cell, the ledger.
class Meter {
 public:
  /// What the cells say of a Probe's queue.
  struct Flow {
    std::uint64_t wrapped = 0;
    std::uint64_t unwrapped = 0;
    std::uint64_t entered = 0;
    std::uint64_t active = 0;
    std::size_t cells = 0;
  };

  explicit Meter(std::shared_ptr<Ledger> ledger) : ledger_(std::move(ledger)) {}

  /// For the calling thread, which sets `abandoned` when it ends.
  std::shared_ptr<Cell> add_cell();

  void count_rejected(RejectReason reason, std::string_view tag, std::uint64_t count = 1) noexcept;
  void count_tag(Cell& cell, const Tag& tag, const TagCounts& counts) noexcept;
  Ledger& ledger() { return *ledger_; }

  /// Everything but `submitted`, the threads and the load, which the pool itself knows best.
  Reading read(Ticks stuck_after);

  std::vector<RunningTask> running();

  /// It reads `wrapped` before `unwrapped`, so tasks that pass meanwhile never make the queue look
  /// longer than it was.
  Flow flow();

 private:
  void fold_abandoned();
  void hand_over_tags(Cell& cell);

  const std::shared_ptr<Ledger> ledger_;
  alignas(kCacheLine) std::array<std::atomic<std::uint64_t>, kRejectReasons> rejected_{};

  std::mutex mutex_;
  std::vector<std::shared_ptr<Cell>> cells_;
  Totals folded_;
  Flow folded_flow_;
};

}  // namespace poolwatch::internal
