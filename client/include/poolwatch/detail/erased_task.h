#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <new>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "poolwatch/detail/blocks.h"

/// How a callable of any type crosses into the library without an allocation.
namespace poolwatch::detail {

/// A body up to this size shares a cache line with the rest of its queue slot.
inline constexpr std::size_t kSmallBodyBytes = 32;
/// A body up to this size still lives in the queue's own memory.
inline constexpr std::size_t kLargeBodyBytes = 256;

struct TaskOps {
  void (*run)(void* body, const std::stop_token& stop);
  /// Null unless the task has a future. Destroys the user's callable.
  void (*release)(void* body) noexcept;
  /// Null unless the task has a future. Fulfils it, with `error` if that is not null.
  void (*settle)(void* body, std::exception_ptr error) noexcept;
  /// Null if copying the bytes will do. Leaves `from` to be destroyed.
  void (*move)(void* to, void* from) noexcept;
  /// Null if there is nothing to do.
  void (*destroy)(void* body) noexcept;
  std::size_t size;
  /// Whether destroying the result, which falls to the worker if the future is gone, runs any code.
  bool result_has_destructor;
};

/// A body in its submitter's memory. Whoever is given this must destroy the body.
struct TaskRef {
  const TaskOps* ops;
  void* body;
};

template <typename F>
concept Runnable =
    std::constructible_from<std::decay_t<F>, F> &&
    (std::invocable<std::decay_t<F>&> || std::invocable<std::decay_t<F>&, const std::stop_token&>);

/// The form without a token comes first, because std::bind's results take and ignore any argument.
template <typename F>
decltype(auto) invoke_task(F& function, [[maybe_unused]] const std::stop_token& stop) {
  if constexpr (std::invocable<F&>) {
    return std::invoke(function);
  } else {
    return std::invoke(function, stop);
  }
}

template <typename F>
using ResultOf = decltype(invoke_task(std::declval<std::decay_t<F>&>(), std::stop_token()));

template <typename F>
struct PostedBody {
  static constexpr bool kHasFuture = false;
  static constexpr bool kResultHasDestructor = false;

  template <typename G>
  PostedBody(std::in_place_t /*tag*/, G&& callable) : function(std::forward<G>(callable)) {}
  void run(const std::stop_token& stop) { static_cast<void>(invoke_task(function, stop)); }

  F function;
};

/// Keeps the result from run() to settle(), while the worker does its accounts.
template <typename F, typename R>
struct SubmittedBody {
  static constexpr bool kHasFuture = true;
  using Kept = std::conditional_t<
      std::is_void_v<R>, bool,
      std::conditional_t<std::is_reference_v<R>, std::reference_wrapper<std::remove_reference_t<R>>,
                         std::remove_cv_t<R>>>;

  static constexpr bool kResultHasDestructor = !std::is_trivially_destructible_v<Kept>;

  template <typename G>
  SubmittedBody(G&& callable, std::promise<R>&& to)
      : function(std::in_place, std::forward<G>(callable)), promise(std::move(to)) {}

  void run(const std::stop_token& stop) {
    if constexpr (std::is_void_v<R>) {
      invoke_task(*function, stop);
    } else {
      result.emplace(invoke_task(*function, stop));
    }
  }

  void release() noexcept { function.reset(); }

  void settle(std::exception_ptr error) noexcept {
    if (!error) {
      try {
        if constexpr (std::is_void_v<R>) {
          promise.set_value();
        } else {
          promise.set_value(std::move(*result));
        }
        return;
      } catch (...) {
        error = std::current_exception();
      }
    }
    promise.set_exception(std::move(error));
  }

  std::optional<F> function;
  std::optional<Kept> result;
  std::promise<R> promise;
};

/// For a body that is too large for the queue, or whose move may throw.
template <typename Body>
struct BoxedBody {
  static constexpr bool kHasFuture = Body::kHasFuture;
  static constexpr bool kResultHasDestructor = Body::kResultHasDestructor;

  struct Unbox {
    void operator()(Body* boxed) const noexcept {
      boxed->~Body();
      BlockAllocator<Body>().deallocate(boxed, 1);
    }
  };

  template <typename First, typename Second>
  BoxedBody(First&& first, Second&& second) {
    Body* room = BlockAllocator<Body>().allocate(1);
    try {
      body.reset(::new (static_cast<void*>(room))
                     Body(std::forward<First>(first), std::forward<Second>(second)));
    } catch (...) {
      BlockAllocator<Body>().deallocate(room, 1);
      throw;
    }
  }
  void run(const std::stop_token& stop) { body->run(stop); }
  void release() noexcept { body->release(); }
  void settle(std::exception_ptr error) noexcept { body->settle(std::move(error)); }

  std::unique_ptr<Body, Unbox> body;
};

template <typename Body>
constexpr TaskOps make_ops() {
  TaskOps ops{};
  ops.size = sizeof(Body);
  ops.run = [](void* body, const std::stop_token& stop) { static_cast<Body*>(body)->run(stop); };
  if constexpr (Body::kHasFuture) {
    ops.result_has_destructor = Body::kResultHasDestructor;
    ops.release = [](void* body) noexcept { static_cast<Body*>(body)->release(); };
    ops.settle = [](void* body, std::exception_ptr error) noexcept {
      static_cast<Body*>(body)->settle(std::move(error));
    };
  }
  if constexpr (!std::is_trivially_move_constructible_v<Body>) {
    ops.move = [](void* to, void* from) noexcept {
      ::new (to) Body(std::move(*static_cast<Body*>(from)));
    };
  }
  if constexpr (!std::is_trivially_destructible_v<Body>) {
    ops.destroy = [](void* body) noexcept { static_cast<Body*>(body)->~Body(); };
  }
  return ops;
}

template <typename Body>
inline constexpr TaskOps kOps = make_ops<Body>();

/// Builds a body on the submitter's stack, to be handed over through ref().
template <typename Wanted>
class Parcel {
  static constexpr bool kFits = sizeof(Wanted) <= kLargeBodyBytes &&
                                alignof(Wanted) <= alignof(std::max_align_t) &&
                                std::is_nothrow_move_constructible_v<Wanted>;
  using Body = std::conditional_t<kFits, Wanted, BoxedBody<Wanted>>;

 public:
  template <typename First, typename Second>
  Parcel(First&& first, Second&& second) {
    ::new (static_cast<void*>(bytes_))
        Body(std::forward<First>(first), std::forward<Second>(second));
  }
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;
  ~Parcel() = default;

  TaskRef ref() { return {&kOps<Body>, bytes_}; }

 private:
  // Never below kSmallBodyBytes, so that a small body is copied with one fixed-size move.
  alignas(Body) std::byte bytes_[sizeof(Body) < kSmallBodyBytes ? kSmallBodyBytes : sizeof(Body)];
};

template <typename F>
using PostedParcel = Parcel<PostedBody<std::decay_t<F>>>;

}  // namespace poolwatch::detail
