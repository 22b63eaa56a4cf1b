#include <poolwatch/adapters/boost_asio.h>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace poolwatch::test {

namespace net = ::boost::asio;
using Context = BoostAsioContext;
constexpr auto probed = [](const auto& executor, const auto& probe) {
  return probe_boost_asio(executor, probe);
};

}  // namespace poolwatch::test

#include "tests/adapters/asio_cases.h"
