#include "client/src/measure/totals.h"

#include <algorithm>
#include <numeric>

namespace poolwatch::internal {
namespace {

template <std::size_t kSize>
void add_counts(std::array<std::uint64_t, kSize>& to,
                const std::array<std::uint64_t, kSize>& from) {
  std::transform(to.begin(), to.end(), from.begin(), to.begin(), std::plus<>());
}

void add_phase(PhaseTotals& to, const PhaseTotals& from) {
  add_counts(to.buckets, from.buckets);
  to.sum_seconds += from.sum_seconds;
  to.slow += from.slow;
}

/// Returns the seconds that it added. It loads in the reverse of the order of the stores, so that
/// there are never more slow tasks than tasks.
double add_phase(PhaseTotals& to, const PhaseCell& from) {
  to.slow += from.slow.get();
  const double seconds = from.sum_seconds.get();
  to.sum_seconds += seconds;
  for (std::size_t i = 0; i < to.buckets.size(); ++i) to.buckets[i] += from.buckets[i].get();
  return seconds;
}

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  submitted += other.submitted;
  ok += other.ok;
  failed += other.failed;
  add_counts(rejected, other.rejected);
  thread_start_failures += other.thread_start_failures;
  busy_seconds += other.busy_seconds;
  add_phase(wait, other.wait);
  add_phase(run, other.run);
  return *this;
}

Totals& Totals::operator+=(const Cell& cell) {
  ok += cell.ok.get();
  failed += cell.failed.get();
  busy_seconds += add_phase(run, cell.run);
  busy_seconds -= cell.nested_seconds.get();
  add_phase(wait, cell.wait);
  return *this;
}

void Totals::keep_above(const Totals& earlier) {
  busy_seconds = std::max(busy_seconds, earlier.busy_seconds);
  wait.sum_seconds = std::max(wait.sum_seconds, earlier.wait.sum_seconds);
  run.sum_seconds = std::max(run.sum_seconds, earlier.run.sum_seconds);
}

std::uint64_t Totals::all_rejected() const {
  return std::accumulate(rejected.begin(), rejected.end(), std::uint64_t{0});
}

Stats Reading::to_stats() const {
  return {.threads = threads.value_or(0),
          .active = load.active,
          .queued = load.queued,
          .stuck = stuck,
          .submitted = totals.submitted,
          .completed = totals.ok + totals.failed,
          .failed = totals.failed,
          .rejected = totals.all_rejected(),
          .thread_start_failures = totals.thread_start_failures};
}

}  // namespace poolwatch::internal
