#include "client/src/measure/time_split.h"

#include <algorithm>

namespace poolwatch::internal {

ByState& ByState::operator+=(const ByState& other) {
  cpu += other.cpu;
  runnable += other.runnable;
  on_mutex += other.on_mutex;
  on_shared += other.on_shared;
  blocked += other.blocked;
  return *this;
}

ByState ByState::operator*(double factor) const {
  return {cpu * factor, runnable * factor, on_mutex * factor, on_shared * factor, blocked * factor};
}

ByState TimeSplit::divide(double busy_seconds) {
  // With fewer new looks than this, earlier ones make up the number.
  constexpr double kEnoughLooks = 16;
  if (fresh_.total() == 0 || busy_seconds <= divided_) return seconds_;
  const double wanted = std::max(kEnoughLooks - fresh_.total(), 0.0);
  evidence_ = evidence_ * std::min(wanted / std::max(evidence_.total(), 1.0), 1.0);
  evidence_ += fresh_;
  fresh_ = {};
  seconds_ += evidence_ * ((busy_seconds - divided_) / evidence_.total());
  divided_ = busy_seconds;
  return seconds_;
}

}  // namespace poolwatch::internal
