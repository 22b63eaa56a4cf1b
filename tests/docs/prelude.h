#pragma once

// What the manual's C++ takes for granted: the reader's own names. Nothing here is defined, since
// the snippets are compiled and not linked.

#include <poolwatch/poolwatch.h>

#include <algorithm>
#include <coroutine>
#include <functional>
#include <string>
#include <vector>

using namespace std::chrono_literals;

struct Coroutine {
  struct promise_type {
    Coroutine get_return_object();
    std::suspend_always initial_suspend();
    std::suspend_never final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
};

extern poolwatch::Executor pool;
extern std::string merchant, customer;
extern std::chrono::steady_clock::time_point rpc_deadline;
extern std::vector<std::function<void()>> tasks;

struct Row {};
struct Session {};
struct Trace {};
extern Row row;
void insert(const std::vector<Row>& rows);
void work(std::stop_token stop);
void tell_caller(const poolwatch::Rejected& why);

namespace sdk {
bool has_session();
void end_session();
bool has_cache();
std::size_t cache_bytes();
}  // namespace sdk

struct OtherPool {
  void enqueue(std::function<void()> task);
  void resize(std::int64_t threads);
  std::int64_t size() const;
};
extern OtherPool other_pool;

using Fee = int;
constexpr Fee kFlatFee = 5;
extern std::string order, url;
extern poolwatch::CircuitBreaker bikes, vans;
Fee fetch_fee(const std::string& order, std::stop_token stop = {});
Fee cached_fee(const std::string& order);
void offer(Fee fee);

struct Response {
  static Response unavailable(std::string_view why);
  int status;
};
Response http_get(const std::string& url);

struct Cache {
  void serve_stale(bool stale);
};
extern Cache cache;
void cached_quote();
void too_many_requests();

#ifdef WITH_ADAPTERS
#include <poolwatch/adapters/asio.h>
#include <poolwatch/adapters/tbb.h>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>

extern asio::io_context io;
asio::awaitable<void> session();
extern tbb::task_arena arena;
#endif
