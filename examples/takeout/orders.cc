#include "examples/takeout/orders.h"

#include <cmath>

namespace takeout {
namespace {

constexpr double kPeakFactor = 6;
// As shares of the period.
constexpr double kLunchBegins = 0.1;
constexpr double kLunchEnds = 0.6;

}  // namespace

OrderStream::OrderStream(Scenario scenario, double base_rate, Seconds period)
    : scenario_(scenario), base_rate_(base_rate), period_(period) {
  // More merchants than a pool names tags, with Zipf's skew.
  std::vector<double> weights;
  for (const char* kind : {"house", "bar", "express", "garden", "cart"}) {
    for (const char* dish : {"noodle", "dumpling", "hotpot", "pizza", "curry", "taco", "salad"}) {
      merchants_.push_back(std::string(dish) + "-" + kind);
      weights.push_back(std::pow(static_cast<double>(merchants_.size()), -1.2));
    }
  }
  popularity_ = {weights.begin(), weights.end()};
}

bool OrderStream::is_peak(Seconds time) const {
  if (scenario_ != Scenario::lunch) return scenario_ == Scenario::overload;
  const double time_of_day = std::fmod(time / period_, 1.0);
  return time_of_day >= kLunchBegins && time_of_day < kLunchEnds;
}

Order OrderStream::next() {
  // Draws at the peak rate and thins out the rest, so that the rate changes exactly at the edges.
  std::exponential_distribution<double> gap(base_rate_ * kPeakFactor);
  std::bernoulli_distribution off_peak_share(1 / kPeakFactor);
  do {
    clock_ += Seconds(gap(random_));
  } while (!is_peak(clock_) && !off_peak_share(random_));

  Order order{++last_id_, merchants_[popularity_(random_)], {}, clock_};
  order.item_cents.resize(std::uniform_int_distribution<std::size_t>(1, 6)(random_));
  for (int& cents : order.item_cents) cents = std::uniform_int_distribution(300, 2500)(random_);
  return order;
}

}  // namespace takeout
