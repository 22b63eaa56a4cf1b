// What a Pool does with a task that comes faster than its rate limits allow.

#include "client/src/executor/pool.h"
#include "client/src/system/service_thread.h"

namespace poolwatch::internal {

std::optional<RejectReason> Pool::pass_limits(Arrival& arrival, bool patient, Locked& lock) {
  if (arrival.deadline == kMustRun) return std::nullopt;
  // A newcomer leaves their share to those who wait, and sleeps until its own is due.
  for (std::int64_t ahead = paced_submitters_; !closed_;) {
    const auto excess = rates_.find_excess(arrival.tag(), ahead, check_limits_now());
    if (!excess) return std::nullopt;
    const bool saw_its_turn = this_thread_context.saw_room_in == this;
    if (!saw_its_turn && (!patient || !holds_submitters())) return excess->reason;
    if (is_overdue(0, arrival.deadline, 0)) return RejectReason::expired;
    // The timer must be held up by no pool. Its task leaves a debt.
    if (ServiceThread::is_current()) {
      timer_went_ahead_ = true;
      return std::nullopt;
    }
    const int in_line = excess->reason == RejectReason::rate_limited ? 1 : 0;
    paced_submitters_ += in_line;
    rates_changed_.wait_until(lock, std::min(limits_checked_at_ + excess->wait, arrival.deadline));
    paced_submitters_ -= in_line;
    ahead = in_line == 1 ? 0 : paced_submitters_;
    if (in_line == 1) timer_went_ahead_ = false;
    arrival.enqueued = Clock::now();
  }
  return RejectReason::shutdown;
}

bool Pool::is_within_limits(const Arrival& arrival) {
  // The clock costs as much as all the rest of a post. A refusal always goes by a new reading.
  constexpr std::chrono::microseconds kFreshFor{10};
  if (arrival.enqueued >= limits_fresh_until_) {
    check_limits_now();
    limits_fresh_until_ = arrival.enqueued + Clock::ticks(kFreshFor);
  }
  return !rates_.find_excess(arrival.tag(), paced_submitters_, limits_checked_at_);
}

TimePoint Pool::check_limits_now() { return limits_checked_at_ = std::chrono::steady_clock::now(); }

void Pool::charge_limits(const Arrival& arrival) {
  if (rates_.any() && arrival.deadline != kMustRun) {
    rates_.charge(arrival.tag(), limits_checked_at_);
  }
}

bool Pool::limits_hold_back(std::string_view tag) {
  const std::lock_guard lock(lock_);
  if (closed_ || !rates_.any()) return false;
  const auto excess = rates_.find_excess(Tag(tag).view(), paced_submitters_, check_limits_now());
  // Submitters that wait would take every turn, so the timer alternates with them.
  const bool is_its_turn = paced_submitters_ > 0 && !timer_went_ahead_ && holds_submitters();
  return excess && !(excess->reason == RejectReason::rate_limited && is_its_turn);
}

}  // namespace poolwatch::internal
