#include "poolwatch/detail/call_state.h"

#include <algorithm>

#include "client/src/breaker/breaker.h"
#include "client/src/system/futex.h"
#include "client/src/task/frame.h"
#include "poolwatch/this_task.h"

namespace poolwatch::detail {

void BreakerRef::count_fallback(bool ok) const noexcept { core->count_fallback(ok); }

void BreakerRef::throw_failure(CallFailure failure) const {
  throw CallFailed(core->name(), std::move(failure));
}

bool CallState::wait_until(TimePoint limit) noexcept {
  while (signal_.load(std::memory_order_acquire) != kReady) {
    const TimePoint now = std::chrono::steady_clock::now();
    if (now >= deadline_ || !breaker_->is_of_this_process()) {
      give_up(FailureCause::timeout);
    } else if (now >= limit) {
      return false;
    } else {
      std::uint32_t unset = 0;
      signal_.compare_exchange_strong(unset, kAwaited);
      internal::futex_wait(signal_, kAwaited, std::min(limit, deadline_));
    }
  }
  return true;
}

bool CallState::wait_for(std::chrono::nanoseconds limit) noexcept {
  return wait_until(internal::time_after(limit));
}

void CallState::cancel() noexcept {
  if (signal_.load(std::memory_order_acquire) != kReady) give_up(FailureCause::cancelled);
}

void CallState::give_up(FailureCause why) noexcept {
  if (breaker_->is_of_this_process()) {
    breaker_->interrupt(*this, why);
  } else {
    cause = FailureCause::cancelled;
  }
  signal_.store(kReady, std::memory_order_release);
}

bool CallState::begin() noexcept {
  // The pool has checked the deadline, but a hook has run since.
  if (std::chrono::steady_clock::now() < deadline_ &&
      (progress_.fetch_or(kStarted) & kDecided) == 0) {
    return true;
  }
  finish(Verdict::caller_error, nullptr);
  return false;
}

bool CallState::finish(Verdict verdict, std::exception_ptr thrown) noexcept {
  // The function forked, and this is the child.
  if (!breaker_->is_of_this_process()) return false;
  if (verdict == Verdict::ok && internal::this_thread_context.frame->failed) {
    verdict = Verdict::failed;
  }
  internal::Breaker::Ending ending{&BreakerStats::ok, std::nullopt, std::move(thrown)};
  if (verdict == Verdict::caller_error) ending.count = &BreakerStats::ignored;
  if (verdict == Verdict::failed) {
    ending.count = &BreakerStats::failed;
    ending.cause = ending.error ? FailureCause::threw : FailureCause::bad_status;
  }
  finished_ = true;
  const bool in_time = breaker_->finish(*this, std::move(ending));
  if (cause && cause != FailureCause::cancelled) this_task::mark_failed();
  return in_time;
}

void CallState::settle(std::exception_ptr refusal, bool is_callers_own) noexcept {
  if (!finished_) {
    internal::Breaker::Ending ending{&BreakerStats::rejected, FailureCause::rejected,
                                     std::move(refusal)};
    if ((progress_.load() & kStarted) != 0) {
      // Its thread was exited or cancelled.
      ending.count = &BreakerStats::failed;
      ending.cause = FailureCause::threw;
    } else if (is_callers_own ||
               (start_by_ < deadline_ && std::chrono::steady_clock::now() > start_by_)) {
      ending.count = &BreakerStats::ignored;
    }
    breaker_->finish(*this, std::move(ending));
  }
  if (signal_.exchange(kReady, std::memory_order_acq_rel) == kAwaited) {
    internal::futex_wake(&signal_);
  }
}

}  // namespace poolwatch::detail
