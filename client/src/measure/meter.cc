#include "client/src/measure/meter.h"

#include <algorithm>
#include <utility>

#include "client/src/system/warn.h"

namespace poolwatch::internal {

std::shared_ptr<Cell> Meter::add_cell() {
  auto cell = std::make_shared<Cell>();
  const std::lock_guard lock(mutex_);
  fold_abandoned();
  cells_.push_back(cell);
  return cell;
}

void Meter::count_rejected(RejectReason reason, std::string_view tag,
                           std::uint64_t count) noexcept {
  try {
    if (!tag.empty()) ledger_->add_rejected(tag, count);
  } catch (const std::bad_alloc&) {
    warn(tag, "no memory to count this tag");
  }
  // Last: once every task is counted, a Probe that has ended may free this meter.
  rejected_[std::to_underlying(reason)].fetch_add(count, std::memory_order_release);
}

void Meter::count_tag(Cell& cell, const Tag& tag, const TagCounts& counts) noexcept {
  if (cell.tags && cell.tags->add(tag, counts)) return;
  try {
    const std::lock_guard lock(cell.lock);
    if (!cell.tags) cell.tags = std::make_unique<TagTally>();
    if (cell.tags->is_full()) {
      hand_over_tags(cell);
      cell.tags->clear();
    }
    cell.tags->insert(tag);
    cell.tags->add(tag, counts);
  } catch (const std::bad_alloc&) {
    warn(tag.view(), "no memory to count this tag");
  }
}

void Meter::hand_over_tags(Cell& cell) {
  if (cell.tags && cell.tags->has_news()) ledger_->take(*cell.tags);
}

void Meter::fold_abandoned() {
  for (std::size_t i = cells_.size(); i-- > 0;) {
    Cell& cell = *cells_[i];
    if (!cell.abandoned.get()) continue;
    hand_over_tags(cell);
    folded_ += cell;
    folded_flow_.wrapped += cell.wrapped.get();
    folded_flow_.unwrapped += cell.unwrapped.get();
    folded_flow_.entered += cell.entered.get();
    cells_[i] = std::move(cells_.back());
    cells_.pop_back();
  }
}

Reading Meter::read(Ticks stuck_after) {
  const std::lock_guard lock(mutex_);
  fold_abandoned();
  Reading reading;
  reading.totals = folded_;
  for (std::size_t i = 0; i < kRejectReasons; ++i) {
    reading.totals.rejected[i] = rejected_[i].load(std::memory_order_acquire);
  }
  for (const auto& cell : cells_) {
    // The sum, then the clock, then the start: a task that ends meanwhile is left for the next
    // reading, and is never counted twice or for longer than it ran.
    reading.totals += *cell;
    const Ticks now = Clock::now();
    if (const Ticks since = cell->running_since.get(); since != 0 && since < now) {
      const double seconds = Clock::seconds(now - since);
      reading.totals.busy_seconds += seconds;
      reading.oldest_running_seconds = std::max(reading.oldest_running_seconds, seconds);
      if (now - since > stuck_after) ++reading.stuck;
    }
    const std::lock_guard cell_lock(cell->lock);
    hand_over_tags(*cell);
    for (const auto& [name, bytes] : cell->retained_bytes) reading.retained_bytes[name] += bytes;
  }
  return reading;
}

std::string RunningTask::tag() const { return std::string(cell->tag.of_task(since).view()); }

std::vector<RunningTask> Meter::running() {
  std::vector<RunningTask> tasks;
  const std::lock_guard lock(mutex_);
  for (const auto& cell : cells_) {
    if (const Ticks since = cell->running_since.get())
      tasks.push_back({cell, cell->thread_id.get(), since});
  }
  return tasks;
}

Meter::Flow Meter::flow() {
  const std::lock_guard lock(mutex_);
  Flow flow = folded_flow_;
  flow.cells = cells_.size();
  for (const auto& cell : cells_) flow.wrapped += cell->wrapped.get();
  for (const auto& cell : cells_) {
    flow.unwrapped += cell->unwrapped.get();
    flow.entered += cell->entered.get();
    if (cell->running_since.get() != 0) ++flow.active;
  }
  return flow;
}

}  // namespace poolwatch::internal
