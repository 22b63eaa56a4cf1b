#include "examples/pipeline/decoder.h"

#include <google/protobuf/arena.h>

#include <array>

#include "order.pb.h"

namespace pipeline {
namespace {

Result decode_one(const Message& message, google::protobuf::Arena& arena,
                  const Decoder::Handler& handle) {
  try {
    Order& order = *Order::default_instance().New(&arena);
    if (!order.ParseFromString(message.body)) return Result::malformed;
    handle(order);
    return Result::handled;
  } catch (...) {
    return Result::failed;
  }
}

}  // namespace

using namespace std::chrono_literals;

Decoder::Decoder(std::string pool_name, Handler handle, CompletionCallback complete)
    : handle_(std::move(handle)),
      complete_(std::move(complete)),
      pool_(std::move(pool_name),
            {.queue_capacity = kQueuedBatches, .when_full = poolwatch::WhenFull::block}),
      ordinary_(make_batcher({.max_items = kBatchSize, .max_delay = 10ms, .tag = "ordinary"})),
      urgent_(make_batcher({.max_items = 16,
                            .max_delay = 1ms,
                            .tag = "urgent",
                            .priority = poolwatch::Priority::high})) {}

poolwatch::Batcher<Message> Decoder::make_batcher(const poolwatch::BatcherOptions& options) {
  // A pool that blocks rejects only when the system has no memory or thread for it.
  const auto give_up = [this](const std::vector<Message>& batch, const poolwatch::Rejected&) {
    std::vector<Completion> completions;
    completions.reserve(batch.size());
    for (const Message& message : batch) completions.push_back({message.header, Result::rejected});
    complete_(completions);
  };
  return {pool_, options, [this](const std::vector<Message>& batch) { decode(batch); }, give_up};
}

void Decoder::decode(const std::vector<Message>& batch) const {
  // A batch of typical orders fits in the arena's first block, and is freed in one step.
  alignas(std::max_align_t) std::array<char, 192 * 1024> first_block;
  google::protobuf::Arena arena(first_block.data(), first_block.size());
  std::vector<Completion> completions;
  completions.reserve(batch.size());
  for (const Message& message : batch) {
    const Result result = decode_one(message, arena, handle_);
    if (result != Result::handled) poolwatch::this_task::mark_failed();
    completions.push_back({message.header, result});
  }
  complete_(completions);
}

}  // namespace pipeline
