#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/export.h"

namespace poolwatch {
namespace internal {
class ProbeCore;
struct TicketExtras;
struct TicketShare;
}  // namespace internal

/// What Probe::wrap() and Probe::enter() return.
namespace detail {

/// A wrapped task's place in its probe's count of queued tasks. Exactly one of a ticket and its
/// copies ends that: the first to be run, or else the last to be destroyed.
class POOLWATCH_API Ticket {
 public:
  Ticket(internal::ProbeCore* core, std::int64_t issued, internal::TicketExtras* extras) noexcept
      : core_(core), issued_(issued), extras_(extras) {}
  /// The first copy allocates what the copies share.
  Ticket(const Ticket& other);
  Ticket(Ticket&& other) noexcept
      : core_(other.core_),
        issued_(other.issued_),
        extras_(other.extras_),
        state_(other.state_.load(std::memory_order_relaxed)) {
    other.state_.store(kSpent, std::memory_order_relaxed);
  }
  Ticket& operator=(const Ticket&) = delete;
  Ticket& operator=(Ticket&&) = delete;
  ~Ticket() {
    if (state_.load(std::memory_order_acquire) != kSpent) give_up();
  }

 private:
  friend class ProbeScope;
  static constexpr std::uintptr_t kSole = 0;
  static constexpr std::uintptr_t kSpent = 1;

  /// True for one caller only.
  bool redeem() const noexcept;
  void give_up() noexcept;

  internal::ProbeCore* core_;
  std::int64_t issued_;
  internal::TicketExtras* extras_;
  /// kSole, kSpent, or the address of a TicketShare.
  mutable std::atomic<std::uintptr_t> state_{kSole};
};

class POOLWATCH_API ProbeScope {
 public:
  /// Measures nothing if the ticket was used before.
  explicit ProbeScope(const Ticket& ticket) noexcept;
  ProbeScope(internal::ProbeCore& core, std::string_view tag) noexcept;
  ProbeScope(const ProbeScope&) = delete;
  ProbeScope& operator=(const ProbeScope&) = delete;
  ~ProbeScope();

  void mark_failed() noexcept;

 private:
  struct State;
  static constexpr std::size_t kStateBytes = 192;

  State* state_ = nullptr;
  alignas(std::max_align_t) std::byte storage_[kStateBytes];
};

template <typename F>
class WrappedTask {
 public:
  template <typename G>
  WrappedTask(G&& task, Ticket&& ticket)
      : task_(std::forward<G>(task)), ticket_(std::move(ticket)) {}

  template <typename... Args>
    requires std::invocable<F&, Args...>
  decltype(auto) operator()(Args&&... args) {
    return call(task_, std::forward<Args>(args)...);
  }

  template <typename... Args>
    requires std::invocable<const F&, Args...>
  decltype(auto) operator()(Args&&... args) const {
    return call(task_, std::forward<Args>(args)...);
  }

 private:
  template <typename Task, typename... Args>
  decltype(auto) call(Task& task, Args&&... args) const {
    ProbeScope scope(ticket_);
    try {
      return std::invoke(task, std::forward<Args>(args)...);
    } catch (...) {
      scope.mark_failed();
      throw;
    }
  }

  F task_;
  Ticket ticket_;
};

}  // namespace detail
}  // namespace poolwatch
