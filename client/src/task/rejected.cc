#include "poolwatch/rejected.h"

#include <array>
#include <string>
#include <utility>

#include "client/src/measure/totals.h"

namespace poolwatch {
namespace {

struct ReasonText {
  std::string_view name;
  std::string_view cause;
};

constexpr std::array<ReasonText, internal::kRejectReasons> kReasonTexts = {{
    {"queue_full", "every thread is busy and the queue is full"},
    {"caller_runs", "the pool was full, so the submitter ran it"},
    {"evicted", "a newer task took its place in the full queue"},
    {"expired", "it waited past its deadline or the queue_timeout"},
    {"shutdown", "the pool is shut down"},
    {"no_resources", "the system has no thread or memory for it"},
    {"dropped", "the pool destroyed it without running it"},
    {"rate_limited", "tasks come faster than the pool's rate_limit"},
    {"tag_rate_limited", "tasks with its tag come faster than the pool's tag_rate_limit"},
}};

std::string describe_rejection(std::string_view pool, RejectReason reason) {
  const ReasonText& text = kReasonTexts[std::to_underlying(reason)];
  return std::string(pool)
      .append(": task rejected (")
      .append(text.name)
      .append("): ")
      .append(text.cause);
}

}  // namespace

std::string_view to_string(RejectReason reason) noexcept {
  return kReasonTexts[std::to_underlying(reason)].name;
}

Rejected::Rejected(std::string_view pool, RejectReason reason)
    : std::runtime_error(describe_rejection(pool, reason)), reason_(reason) {}

}  // namespace poolwatch
