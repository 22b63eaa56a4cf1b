#include "agent/control/overrides.h"

#include <gtest/gtest.h>

#include <random>

namespace poolwatch::agent {
namespace {

using contract::SettingId;

std::optional<std::int64_t> top_value(const Overrides& stack, SettingId id, std::uint32_t index,
                                      Instant time) {
  std::optional<std::int64_t> value;
  for (const Override& one : stack) {
    if (one.applies_to(index) && !one.expired(time) && one.settings[id]) value = one.settings[id];
  }
  return value;
}

TEST(PushOverride, PruningNeverChangesWhatAnyProcessSeesAtAnyTime) {
  std::mt19937 random(7);
  constexpr std::array kIds = {SettingId::queue_capacity, SettingId::keep_alive};
  Overrides whole;
  Overrides pruned;
  for (int step = 0; step < 300; ++step) {
    Override added;
    if (random() % 2 == 0) added.process_index = random() % 2;
    if (random() % 5 != 0) added.expires_at = from_wire(1 + random() % 4);
    for (int i = 0; i < 2; ++i) added.settings[kIds[random() % 2]] = step;
    whole.push_back(added);
    pruned = *push_override(pruned, added);
    for (const SettingId id : kIds) {
      for (std::uint32_t index = 0; index < 3; ++index) {
        for (std::uint64_t time = 0; time < 6; ++time) {
          ASSERT_EQ(top_value(pruned, id, index, from_wire(time)),
                    top_value(whole, id, index, from_wire(time)));
        }
      }
    }
  }
}

TEST(PushOverride, TheLimitIsForEachProcessAndNotForAllTogether) {
  Overrides stack;
  for (std::uint32_t index = 0; index < 2 * kMaxManualLayers; ++index) {
    Override added;
    added.process_index = index;
    added.settings[SettingId::max_threads] = 8;
    const Result<Overrides> pushed = push_override(stack, added);
    ASSERT_TRUE(pushed);
    stack = *pushed;
  }
  EXPECT_EQ(stack.size(), 2 * kMaxManualLayers);
}

}  // namespace
}  // namespace poolwatch::agent
