#include <memory>

#include "client/src/probe/probe_core.h"
#include "poolwatch/detail/probe_task.h"

namespace poolwatch {

struct internal::TicketShare {
  std::atomic<std::uint64_t> holders{2};
  std::atomic<bool> redeemed{false};
};

namespace detail {
namespace {

internal::TicketShare* share_at(std::uintptr_t state) {
  return reinterpret_cast<internal::TicketShare*>(state);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

Ticket::Ticket(const Ticket& other)
    : core_(other.core_), issued_(other.issued_), extras_(other.extras_) {
  std::uintptr_t state = other.state_.load(std::memory_order_acquire);
  if (state == kSole) {
    auto share = std::make_unique<internal::TicketShare>();
    if (other.state_.compare_exchange_strong(state,
                                             reinterpret_cast<std::uintptr_t>(share.get()))) {
      state_.store(reinterpret_cast<std::uintptr_t>(share.release()), std::memory_order_relaxed);
      return;
    }
  }
  if (state != kSpent) share_at(state)->holders.fetch_add(1, std::memory_order_relaxed);
  state_.store(state, std::memory_order_relaxed);
}

bool Ticket::redeem() const noexcept {
  std::uintptr_t state = kSole;
  if (state_.compare_exchange_strong(state, kSpent)) [[likely]] {
    return true;
  }
  return state != kSpent && !share_at(state)->redeemed.exchange(true);
}

void Ticket::give_up() noexcept {
  if (const std::uintptr_t state = state_.load(std::memory_order_acquire); state != kSole) {
    if (share_at(state)->holders.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    const std::unique_ptr<internal::TicketShare> share(share_at(state));
    if (share->redeemed.load()) return;
  }
  const std::unique_ptr<internal::TicketExtras> extras(extras_);
  if (core_->is_of_this_process())
    core_->drop(RejectReason::dropped, extras ? extras->tag.view() : "");
}

}  // namespace detail
}  // namespace poolwatch
