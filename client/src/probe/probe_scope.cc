#include <exception>
#include <memory>
#include <new>

#include "client/src/probe/probe_core.h"
#include "client/src/task/leak_check.h"
#include "poolwatch/detail/probe_task.h"

namespace poolwatch::detail {

using internal::Clock;
using internal::ProbeCore;
using internal::Ticks;

struct ProbeScope::State {
  State(ProbeCore& of, internal::Cell& own) : core(of), cell(own) {}

  void begin(Ticks now) {
    if (internal::WatchList::any() && thread.frame == nullptr) [[unlikely]] {
      internal::note_thread_locals(core.instruments().errors());
    }
    frame.started = now;
    nested = core.instruments().begin(thread, cell, frame);
  }

  ProbeCore& core;
  internal::Cell& cell;
  internal::ThreadContext& thread = internal::this_thread_context;
  internal::TaskFrame frame;
  std::unique_ptr<internal::TicketExtras> extras;
  /// For enter(), which cannot see an exception but by these; -1 otherwise.
  int exceptions_in_flight = -1;
  bool nested = false;
};

// NOLINTNEXTLINE(*-member-init): storage_ is raw.
ProbeScope::ProbeScope(const Ticket& ticket) noexcept {
  static_assert(sizeof(State) <= kStateBytes);
  if (!ticket.redeem()) return;
  std::unique_ptr<internal::TicketExtras> extras(ticket.extras_);
  ProbeCore& core = *ticket.core_;
  if (!core.is_of_this_process()) return;
  try {
    internal::Cell& cell = core.cell();
    state_ = ::new (static_cast<void*>(storage_)) State(core, cell);
  } catch (const std::bad_alloc&) {
    core.drop(RejectReason::no_resources, "");
    return;
  }
  const Ticks now = Clock::now();
  core.sample_if_due(now);
  state_->cell.unwrapped.add(1);
  state_->frame.waited = std::max<Ticks>(now - ticket.issued_, 0);
  if (extras) [[unlikely]] {
    state_->frame.set_tag(extras->tag);
    state_->frame.locals = std::move(extras->locals);
    state_->extras = std::move(extras);
  }
  state_->begin(now);
}

// NOLINTNEXTLINE(*-member-init): storage_ is raw.
ProbeScope::ProbeScope(ProbeCore& core, std::string_view tag) noexcept {
  try {
    internal::Cell& cell = core.cell();
    auto extras = tag.empty() ? nullptr : std::make_unique<internal::TicketExtras>();
    state_ = ::new (static_cast<void*>(storage_)) State(core, cell);
    if (extras) {
      extras->tag = internal::Tag(tag);
      state_->frame.set_tag(extras->tag);
      state_->extras = std::move(extras);
    }
    if (internal::task_locals_travel.load(std::memory_order_relaxed)) {
      state_->frame.locals = internal::locals_to_inherit();
    }
  } catch (...) {
    core.instruments().errors().report(std::current_exception());
    if (state_ == nullptr) return;
  }
  state_->exceptions_in_flight = std::uncaught_exceptions();
  state_->cell.entered.add(1);
  state_->begin(Clock::now());
}

ProbeScope::~ProbeScope() {
  if (state_ == nullptr) return;
  State& state = *state_;
  if (state.exceptions_in_flight >= 0 && std::uncaught_exceptions() > state.exceptions_in_flight) {
    state.frame.failed = true;
  }
  if (state.core.is_of_this_process()) [[likely]] {
    internal::Instruments& instruments = state.core.instruments();
    const Ticks ended = instruments.end(state.thread, state.cell, state.frame);
    state.core.sample_if_due(ended);
    instruments.count(state.cell, state.frame, ended, state.nested);
  } else {
    state.thread.frame = state.frame.outer;
  }
  state.~State();
}

void ProbeScope::mark_failed() noexcept {
  if (state_ != nullptr) state_->frame.failed = true;
}

}  // namespace poolwatch::detail
