#include "agent/advice/observation.h"

#include <algorithm>

namespace poolwatch::agent {

std::optional<TimeShares> TimeShares::between(const wire::ThreadSeconds& earlier,
                                              const wire::ThreadSeconds& later) {
  using wire::ThreadSeconds;
  using Part = double (ThreadSeconds::*)() const;
  const auto rise = [&](Part part) { return std::max((later.*part)() - (earlier.*part)(), 0.0); };
  const double total = rise(&ThreadSeconds::cpu) + rise(&ThreadSeconds::runnable) +
                       rise(&ThreadSeconds::contended) + rise(&ThreadSeconds::blocked);
  // Without the time on a CPU, the rest would be shares of the wrong whole.
  if (total <= 0 || !later.has_cpu()) return std::nullopt;
  const auto share = [&](bool measured, Part part) {
    return measured ? std::optional(rise(part) / total) : std::nullopt;
  };
  return TimeShares{
      share(true, &ThreadSeconds::cpu), share(later.has_runnable(), &ThreadSeconds::runnable),
      share(later.has_contended(), &ThreadSeconds::contended),
      share(later.has_blocked(), &ThreadSeconds::blocked), rise(&ThreadSeconds::on_mutex) / total};
}

}  // namespace poolwatch::agent
