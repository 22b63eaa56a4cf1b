#include <poolwatch/adapters/asio.h>

#include <asio/any_io_executor.hpp>
#include <asio/co_spawn.hpp>
#include <asio/dispatch.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_awaitable.hpp>

namespace poolwatch::test {

namespace net = ::asio;
using Context = AsioContext;
constexpr auto probed = [](const auto& executor, const auto& probe) {
  return probe_asio(executor, probe);
};

}  // namespace poolwatch::test

#include "tests/adapters/asio_cases.h"
