#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

// After <utility>, which some versions use without including it.
#include <boost/asio/execution.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/version.hpp>

#include "poolwatch/adapters/detail/asio_context.h"

namespace poolwatch {
namespace detail {

struct BoostAsio {
  using IoContext = ::boost::asio::io_context;
  using Blocking = ::boost::asio::execution::blocking_t;
  using OutstandingWork = ::boost::asio::execution::outstanding_work_t;
  using Require = std::decay_t<decltype(::boost::asio::require)>;
  using Prefer = std::decay_t<decltype(::boost::asio::prefer)>;
  using Query = std::decay_t<decltype(::boost::asio::query)>;

  template <typename Inner, typename F>
  static void execute(const Inner& inner, F&& function) {
    // Older versions keep the member private, and newer ones have nothing else.
#if BOOST_ASIO_VERSION <= 102400
    ::boost::asio::execution::execute(inner, std::forward<F>(function));
#else
    inner.execute(std::forward<F>(function));
#endif
  }
};

}  // namespace detail

/// An executor of Boost.Asio that measures each handler, and is otherwise `Inner`.
template <typename Inner>
using ProbedBoostAsioExecutor =
    detail::AsioExecutor<detail::BoostAsio, Inner, detail::ThroughProbe<detail::BoostAsio>>;

/// The probe lives as long as any copy of the executor.
///
///     auto executor = poolwatch::probe_boost_asio(io.get_executor(), "io", {.max_threads = 4});
template <typename Inner>
ProbedBoostAsioExecutor<Inner> probe_boost_asio(Inner inner, std::string name,
                                                ProbeOptions options = {}) {
  return {std::move(inner), {std::make_shared<Probe>(std::move(name), std::move(options))}};
}

/// For several executors, such as strands, that count as one pool. `probe` must not be null.
template <typename Inner>
ProbedBoostAsioExecutor<Inner> probe_boost_asio(Inner inner, std::shared_ptr<Probe> probe) {
  return {std::move(inner), {std::move(probe)}};
}

/// An Executor for Boost.Asio to run on.
///
///     poolwatch::BoostAsioContext context(pool);
///     boost::asio::co_spawn(context.get_executor(), session(), boost::asio::detached);
using BoostAsioContext = detail::BasicAsioContext<detail::BoostAsio>;

}  // namespace poolwatch
