#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "poolwatch/detail/batch_feed.h"
#include "poolwatch/executor.h"

namespace poolwatch {

struct BatcherOptions {
  /// A batch is posted when it has this many items. Default: 100.
  std::optional<std::int64_t> max_items = {};

  /// Or when its first item is this old. While the pool is full or at a rate limit, such a batch
  /// stays open rather than be rejected. It is queued above capacity or rate if another submitter
  /// takes the room that it was about to, and one at a time under `block` and `caller_runs`.
  std::chrono::nanoseconds max_delay = std::chrono::milliseconds(10);

  /// For each batch's task.
  std::string tag = {};
  Priority priority = Priority::normal;
};

/// Gathers items, and hands them to one task at a time: up to N, or whatever came within T.
///
///     poolwatch::Batcher<Row> rows(pool, {.max_items = 500}, [](std::vector<Row> batch) { ... });
///     rows.add(row);
///
/// Batches are posted in order, under the pool's `when_full`; but one of the pool's own tasks does
/// not wait for another thread's post. Any thread may call it. Destroy it before the pool.
template <typename T>
class Batcher {
 public:
  using Handler = std::function<void(std::vector<T>)>;
  using RejectionHandler = std::function<void(std::vector<T>, const Rejected&)>;

  /// `on_rejected` gets the items of a batch that the pool refuses or drops. Without it the
  /// Rejected goes to the pool's `on_error`. Throws std::invalid_argument for options that cannot
  /// hold.
  Batcher(Executor& pool, const BatcherOptions& options, Handler handler,
          RejectionHandler on_rejected = {})
      : feed_(pool, options, make_factory(std::move(handler), std::move(on_rejected))) {}

  void add(T item) { feed_.add(std::addressof(item)); }

  /// Posts what has gathered, as the destructor does. It does not wait for the handler.
  void flush() { feed_.flush(); }

 private:
  struct Handlers {
    Handler handler;
    RejectionHandler on_rejected;
  };

  class Items final : public detail::Batch {
   public:
    explicit Items(std::shared_ptr<const Handlers> handlers) : handlers_(std::move(handlers)) {}

    std::size_t append(void* item) override {
      items_.push_back(std::move(*static_cast<T*>(item)));
      return items_.size();
    }
    void handle() override { handlers_->handler(std::move(items_)); }
    void reject(const Rejected& rejected) override {
      if (!handlers_->on_rejected) throw rejected;
      handlers_->on_rejected(std::move(items_), rejected);
    }

   private:
    std::shared_ptr<const Handlers> handlers_;
    std::vector<T> items_;
  };

  static detail::BatchFeed::Factory make_factory(Handler handler, RejectionHandler on_rejected) {
    if (!handler) throw std::invalid_argument("a batcher needs a handler");
    auto handlers =
        std::make_shared<const Handlers>(Handlers{std::move(handler), std::move(on_rejected)});
    return [handlers] { return std::make_shared<Items>(handlers); };
  }

  detail::BatchFeed feed_;
};

}  // namespace poolwatch
