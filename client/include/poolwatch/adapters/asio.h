#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

// After <utility>, which some versions use without including it.
#include <asio/execution.hpp>
#include <asio/io_context.hpp>
#include <asio/version.hpp>

#include "poolwatch/adapters/detail/asio_context.h"

namespace poolwatch {
namespace detail {

struct StandaloneAsio {
  using IoContext = ::asio::io_context;
  using Blocking = ::asio::execution::blocking_t;
  using OutstandingWork = ::asio::execution::outstanding_work_t;
  using Require = std::decay_t<decltype(::asio::require)>;
  using Prefer = std::decay_t<decltype(::asio::prefer)>;
  using Query = std::decay_t<decltype(::asio::query)>;

  template <typename Inner, typename F>
  static void execute(const Inner& inner, F&& function) {
    // Older versions keep the member private, and newer ones have nothing else.
#if ASIO_VERSION <= 102400
    ::asio::execution::execute(inner, std::forward<F>(function));
#else
    inner.execute(std::forward<F>(function));
#endif
  }
};

}  // namespace detail

/// An executor of standalone Asio that measures each handler, and is otherwise `Inner`.
template <typename Inner>
using ProbedAsioExecutor = detail::AsioExecutor<detail::StandaloneAsio, Inner,
                                                detail::ThroughProbe<detail::StandaloneAsio>>;

/// The probe lives as long as any copy of the executor.
///
///     auto executor = poolwatch::probe_asio(io.get_executor(), "io", {.max_threads = 4});
template <typename Inner>
ProbedAsioExecutor<Inner> probe_asio(Inner inner, std::string name, ProbeOptions options = {}) {
  return {std::move(inner), {std::make_shared<Probe>(std::move(name), std::move(options))}};
}

/// For several executors, such as strands, that count as one pool. `probe` must not be null.
template <typename Inner>
ProbedAsioExecutor<Inner> probe_asio(Inner inner, std::shared_ptr<Probe> probe) {
  return {std::move(inner), {std::move(probe)}};
}

/// An Executor for standalone Asio to run on.
///
///     poolwatch::AsioContext context(pool);
///     asio::co_spawn(context.get_executor(), session(), asio::detached);
using AsioContext = detail::BasicAsioContext<detail::StandaloneAsio>;

}  // namespace poolwatch
