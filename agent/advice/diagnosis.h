#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/advice/load_history.h"

namespace poolwatch::agent {

enum class Verdict : std::uint8_t {
  undersized,
  oversized,
  cpu_bound,
  contended,
  healthy,
  not_enough_data,
};

std::string_view to_string(Verdict verdict);

/// What limits a pool, and how many threads that calls for, before any bound.
struct Diagnosis {
  Verdict verdict = Verdict::not_enough_data;
  std::int64_t threads = 0;
  /// The size is a step that will tell more, rather than the answer.
  bool is_trial = false;
  /// Tasks a second that the pool should then manage.
  double throughput = 0;
  std::string summary = {};
  std::vector<std::string> reasons = {};
};

/// A pure function of the evidence, in which `now` has completed tasks. docs/advice.md has the
/// rules.
Diagnosis diagnose(const LoadEvidence& evidence);

}  // namespace poolwatch::agent
