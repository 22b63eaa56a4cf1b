// 10,000 sessions at once on four threads. A coroutine that waits for its timer holds no thread, so
// the pool sees only the short steps between the waits.
#include <poolwatch/adapters/asio.h>

#include <asio/co_spawn.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <atomic>
#include <iostream>

namespace {

using namespace std::chrono_literals;

constexpr int kSessions = 10'000;
constexpr int kSteps = 5;

struct Tally {
  std::atomic<int> begun{0};
  std::atomic<int> steps_on_pool{0};
  std::atomic<int> ended{0};
};

asio::awaitable<void> session(int number, asio::steady_timer timer, const poolwatch::Executor& pool,
                              Tally& tally) {
  // However slow the machine, no session ends before the last has begun.
  for (++tally.begun; tally.begun < kSessions;) {
    timer.expires_after(500ms);
    co_await timer.async_wait(asio::use_awaitable);
  }
  for (int step = 0; step < kSteps; ++step) {
    timer.expires_after(100ms + number % 100 * 1ms);  // Stands for a call to another service.
    co_await timer.async_wait(asio::use_awaitable);
    if (pool.running_in_this_thread()) ++tally.steps_on_pool;
  }
}

}  // namespace

int main() {
  Tally tally;
  poolwatch::Executor pool("sessions", {.core_threads = 4});
  poolwatch::AsioContext context(pool);
  const auto executor = context.get_executor();

  for (int number = 0; number < kSessions; ++number) {
    asio::co_spawn(executor, session(number, asio::steady_timer(executor), pool, tally),
                   [&tally](const std::exception_ptr& error) {
                     if (error) std::rethrow_exception(error);  // To the pool's on_error.
                     ++tally.ended;
                   });
  }
  context.join();

  std::cout << tally.ended << " sessions at once took " << tally.steps_on_pool << " steps on "
            << pool.stats().threads << " threads\n";
  return tally.ended == kSessions ? 0 : 1;
}
