#include "examples/pipeline/load.h"

#include <algorithm>
#include <atomic>
#include <iostream>

#include "examples/pipeline/decoder.h"
#include "examples/pipeline/producer.h"
#include "examples/pipeline/receiver.h"
#include "order.pb.h"

namespace pipeline {
namespace {

Order typical_order() {
  Order order;
  order.set_merchant("noodle-house");
  order.set_address("14 Harbour Road, third floor, ring twice");
  for (const char* dish : {"beef noodle soup", "dumplings", "jasmine tea"}) {
    Order::Item& item = *order.add_items();
    item.set_dish(dish);
    item.set_quantity(2);
    item.set_cents(850);
  }
  return order;
}

void produce(std::uint16_t port, std::uint64_t messages) {
  Producer producer(port, 1);
  Order order = typical_order();
  std::string body;
  for (std::uint64_t id = 1; id <= messages; ++id) {
    order.set_id(id);
    order.SerializeToString(&body);
    const int copies = id % 1000 == 500 ? 2 : 1;
    for (int copy = 0; copy < copies; ++copy) producer.send(id, body, id % 100 == 0);
  }
  if (!producer.await_acknowledgement(messages)) throw std::runtime_error("the receiver hung up");
}

}  // namespace

bool run_load(std::uint64_t messages) {
  // By the id inside the decoded order, so that this checks the whole way.
  std::vector<std::atomic<std::uint8_t>> times_handled(messages);
  std::atomic<std::uint64_t> completed = 0;
  std::uint64_t retries_ignored = 0;
  const auto start = std::chrono::steady_clock::now();
  {
    Decoder decoder(
        "decode", [&](const Order& order) { ++times_handled.at(order.id() - 1); },
        [&](std::span<const Completion> batch) { completed += batch.size(); });
    const Receiver receiver(0, [&](Message message) { decoder.add(std::move(message)); });
    produce(receiver.port(), messages);
    retries_ignored = receiver.retries_ignored();
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  const auto lost = std::ranges::count_if(times_handled, [](auto& times) { return times == 0; });
  const auto repeated = std::ranges::count_if(times_handled, [](auto& times) { return times > 1; });
  const bool has_agent =
      poolwatch::connection_status().state == poolwatch::ConnectionState::connected;
  std::cout << R"({"messages": )" << messages << R"(, "seconds": )" << time.count()
            << R"(, "messages_per_second": )"
            << static_cast<std::uint64_t>(static_cast<double>(messages) / time.count())
            << R"(, "lost": )" << lost << R"(, "handled_twice": )" << repeated
            << R"(, "retries_ignored": )" << retries_ignored << R"(, "agent": )" << std::boolalpha
            << has_agent << "}\n";
  return lost == 0 && repeated == 0 && completed == messages;
}

}  // namespace pipeline
