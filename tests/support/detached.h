#pragma once

#include <coroutine>
#include <exception>

namespace poolwatch::test {

/// A coroutine that nobody awaits. It starts only once its call has returned, for the reason that
/// Executor::schedule() gives.
struct [[nodiscard]] Detached {
  // NOLINTNEXTLINE(readability-identifier-naming): the language's name.
  struct promise_type {
    Detached get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  void start() const { coroutine.resume(); }

  std::coroutine_handle<> coroutine;
};

}  // namespace poolwatch::test
