// socket -> Receiver (acknowledges, ignores retries) -> Decoder (batches, pool, arena) -> handler
#include <atomic>
#include <iostream>

#include "examples/number_argument.h"
#include "examples/pipeline/decoder.h"
#include "examples/pipeline/load.h"
#include "examples/pipeline/receiver.h"
#include "examples/stop_signals.h"
#include "order.pb.h"

namespace pipeline {
namespace {

void serve(std::uint16_t port) {
  const examples::StopSignals signals;
  std::atomic<std::uint64_t> cents = 0;
  std::atomic<std::uint64_t> handled = 0;
  std::atomic<std::uint64_t> failed = 0;
  const auto handle = [&](const Order& order) {
    std::uint64_t price = 0;
    for (const Order::Item& item : order.items()) {
      price += std::uint64_t{item.cents()} * item.quantity();
    }
    cents += price;
  };
  const auto complete = [&](std::span<const Completion> batch) {
    for (const Completion& each : batch) ++(each.result == Result::handled ? handled : failed);
  };
  {
    // They end in reverse order: first nothing more is acknowledged, then all that was is handled.
    Decoder decoder("decode", handle, complete);
    const Receiver receiver(port, [&](Message message) { decoder.add(std::move(message)); });
    std::cout << "listening on port " << receiver.port() << '\n' << std::flush;
    signals.wait();
  }
  std::cout << handled << " orders for " << cents << " cents, " << failed << " failed\n";
}

}  // namespace
}  // namespace pipeline

int main(int argc, char** argv) try {
  using examples::number_argument;
  const std::string_view mode = argc == 3 ? argv[1] : "";
  if (mode == "load") {
    return pipeline::run_load(number_argument("MESSAGES", argv[2], 1, 1'000'000'000)) ? 0 : 1;
  }
  if (mode != "serve") throw std::invalid_argument("usage: pipeline serve PORT | load MESSAGES");
  pipeline::serve(static_cast<std::uint16_t>(number_argument("PORT", argv[2], 0, 65'535)));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "pipeline: " << error.what() << '\n';
  return 2;
}
