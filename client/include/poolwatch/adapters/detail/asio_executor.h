#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "poolwatch/probe.h"

/// `Asio` is a struct that names the parts of standalone Asio or of Boost.Asio.
namespace poolwatch::detail {

/// An Asio executor that has the properties of `Inner`, and gives its work to `Route` to deliver.
template <typename Asio, typename Inner, typename Route>
class AsioExecutor {
  using Require = typename Asio::Require;
  using Prefer = typename Asio::Prefer;
  using Query = typename Asio::Query;

 public:
  AsioExecutor(Inner inner, Route route) noexcept
      : inner_(std::move(inner)), route_(std::move(route)) {}

  template <typename F>
  void execute(F&& function) const {
    route_.deliver(inner_, std::forward<F>(function));
  }

  template <typename Property>
    requires std::invocable<Require, const Inner&, const Property&>
  auto require(const Property& property) const {
    return around(Require()(inner_, property));
  }

  template <typename Property>
    requires std::invocable<Prefer, const Inner&, const Property&>
  auto prefer(const Property& property) const {
    return around(Prefer()(inner_, property));
  }

  template <typename Property>
    requires std::invocable<Query, const Inner&, const Property&>
  decltype(auto) query(const Property& property) const {
    return Query()(inner_, property);
  }

  friend bool operator==(const AsioExecutor& left, const AsioExecutor& right) noexcept {
    return left.inner_ == right.inner_ && left.route_ == right.route_;
  }

 private:
  template <typename Other>
  AsioExecutor<Asio, Other, Route> around(Other other) const {
    return {std::move(other), route_};
  }

  Inner inner_;
  Route route_;
};

/// It shares the probe, because Asio uses executors until the last moment of their context.
template <typename Asio>
struct ThroughProbe {
  template <typename Inner, typename F>
  void deliver(const Inner& inner, F&& function) const {
    Asio::execute(inner, probe->wrap(std::forward<F>(function)));
  }
  bool operator==(const ThroughProbe&) const = default;

  std::shared_ptr<Probe> probe;
};

}  // namespace poolwatch::detail
