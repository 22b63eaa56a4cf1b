#pragma once

#include <poolwatch/poolwatch.h>

#include <functional>
#include <span>
#include <vector>

#include "examples/pipeline/frame.h"

namespace pipeline {

class Order;

enum class Result : std::uint8_t { handled, malformed, failed, rejected };

struct Completion {
  Header header;
  Result result;
};

/// Decodes and handles messages on a pool, a batch to a task. Urgent ones go ahead of
/// the batches that wait. The destructor finishes every message that was added.
class Decoder {
 public:
  static constexpr int kBatchSize = 256;
  static constexpr int kQueuedBatches = 32;

  /// The order lives in the batch's arena, and ends with the call. To fail it, throw.
  using Handler = std::function<void(const Order&)>;
  /// Is told of each message exactly once, a batch at a time.
  using CompletionCallback = std::function<void(std::span<const Completion>)>;

  /// Both run on several threads at once.
  Decoder(std::string pool_name, Handler handle, CompletionCallback complete);

  /// Waits while the pool is full, so that memory is bounded and no message is dropped.
  void add(Message message) {
    (message.header.urgent != 0 ? urgent_ : ordinary_).add(std::move(message));
  }

  poolwatch::Executor& pool() { return pool_; }

 private:
  poolwatch::Batcher<Message> make_batcher(const poolwatch::BatcherOptions& options);
  void decode(const std::vector<Message>& batch) const;

  const Handler handle_;
  const CompletionCallback complete_;
  poolwatch::Executor pool_;
  poolwatch::Batcher<Message> ordinary_;
  poolwatch::Batcher<Message> urgent_;
};

}  // namespace pipeline
