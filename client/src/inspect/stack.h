#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/src/inspect/modules.h"
#include "client/src/system/clock.h"

namespace poolwatch::internal::inspect {

/// As Inspection.State on the wire.
enum class Activity : std::uint8_t { unknown, running, blocked };

struct Stack {
  Activity activity = Activity::unknown;
  /// Innermost first.
  std::vector<Location> frames = {};
  /// A literal that says why frames are missing or in doubt.
  std::string_view note = {};

  auto operator<=>(const Stack&) const = default;
};

struct SeenTask {
  int thread_id = 0;
  std::string tag;
  double age_seconds = 0;
  TimePoint seen_at;
  /// Of one CPU, if it was measured.
  std::optional<double> cpu_share = {};
};

/// What shares a stack: threads, or a profile's samples.
struct Sharers {
  std::uint64_t count = 0;
  std::vector<SeenTask> tasks;
};

using StackGroups = std::map<Stack, Sharers>;

/// The answer to a request, before it has names.
struct Findings {
  StackGroups groups;
  StackGroups stuck;
  std::uint64_t busy_threads = 0;
  /// Of a profile: how often every busy thread was looked at, and over what time.
  std::uint64_t rounds = 0;
  double seconds = 0;
};

/// Returns the stack's group. Past a limit on different stacks, that is one for all the rest.
inline Sharers& group_of(const Stack& stack, StackGroups& groups) {
  constexpr std::size_t kMostStacks = 4000;
  if (groups.size() < kMostStacks || groups.contains(stack)) return groups[stack];
  return groups[{stack.activity, {}, "no stack: there are over 4,000 different ones"}];
}

}  // namespace poolwatch::internal::inspect
