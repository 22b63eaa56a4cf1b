#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "poolwatch/detail/export.h"
#include "poolwatch/rejected.h"

namespace poolwatch {

class Executor;
struct BatcherOptions;

/// The untyped half of Batcher.
namespace detail {

class POOLWATCH_API Batch {
 public:
  virtual ~Batch() = default;

  /// Moves the item in, and returns how many there are.
  virtual std::size_t append(void* item) = 0;
  virtual void handle() = 0;
  virtual void reject(const Rejected& rejected) = 0;
};

class POOLWATCH_API BatchFeed {
 public:
  using Factory = std::function<std::shared_ptr<Batch>()>;

  BatchFeed(Executor& pool, const BatcherOptions& options, Factory factory);
  BatchFeed(const BatchFeed&) = delete;
  BatchFeed& operator=(const BatchFeed&) = delete;
  ~BatchFeed();

  void add(void* item);
  void flush();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace detail
}  // namespace poolwatch
