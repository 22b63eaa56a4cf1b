#pragma once

#include <chrono>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "examples/takeout/scenario.h"

namespace takeout {

using Seconds = std::chrono::duration<double>;

struct Order {
  std::uint64_t id = 0;
  std::string merchant;
  std::vector<int> item_cents;
  /// Since the service started.
  Seconds arrives_at{};
};

/// The customers. They order at random moments, however far behind the service is, and a few
/// merchants get most of their orders. Every run sees the same orders.
class OrderStream {
 public:
  OrderStream(Scenario scenario, double base_rate, Seconds period);

  Order next();
  bool is_peak(Seconds time) const;

 private:
  Scenario scenario_;
  double base_rate_;
  Seconds period_;
  std::vector<std::string> merchants_;
  std::discrete_distribution<std::size_t> popularity_;
  std::mt19937_64 random_;
  std::uint64_t last_id_ = 0;
  Seconds clock_{};
};

}  // namespace takeout
