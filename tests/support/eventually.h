#pragma once

#include <chrono>
#include <thread>

namespace poolwatch::test {

/// Whether `condition` comes true. The limit only ends a test that would hang, so it is generous.
template <typename Condition>
[[nodiscard]] bool eventually(Condition condition,
                              std::chrono::seconds limit = std::chrono::seconds(30)) {
  const auto give_up = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace poolwatch::test
