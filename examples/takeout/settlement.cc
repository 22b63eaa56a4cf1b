#include "examples/takeout/settlement.h"

#include <condition_variable>
#include <mutex>
#include <numeric>

#include "examples/takeout/payment_sdk.h"

namespace takeout {
namespace {

constexpr int kCommissionPercent = 18;

std::string receipt_for(const Order& order) {
  const int total = std::accumulate(order.item_cents.begin(), order.item_cents.end(), 0);
  const int commission = total * kCommissionPercent / 100;
  return "order=" + std::to_string(order.id) + " merchant=" + order.merchant +
         " payout=" + std::to_string(total - commission) +
         " commission=" + std::to_string(commission) + "\n";
}

// Stands in for the call to a database.
bool book_in_ledger(const Order& order, std::uint64_t signature, Scenario scenario,
                    const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any answer;
  const auto never = [] { return false; };
  if (scenario == Scenario::stuck && (order.id == 10 || order.id == 20)) {
    answer.wait(lock, stop, never);
  } else {
    const bool slow = scenario == Scenario::slow && order.id % 20 == 0;
    answer.wait_for(lock, stop, std::chrono::milliseconds(slow ? 700 : 20 + signature % 41), never);
  }
  return !stop.stop_requested();
}

}  // namespace

bool settle(const Order& order, Scenario scenario, const std::stop_token& stop) {
  const std::uint64_t signature = payment_sdk::sign(receipt_for(order));
  if (scenario != Scenario::leak) payment_sdk::close_session();
  return book_in_ledger(order, signature, scenario, stop);
}

}  // namespace takeout
