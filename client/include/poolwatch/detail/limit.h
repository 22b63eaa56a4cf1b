#pragma once

#include <chrono>

namespace poolwatch::detail {

/// Any std::chrono duration. One such as `seconds::max()` stays very long, where the usual
/// conversion to nanoseconds would overflow.
struct Limit {
  template <typename Rep, typename Period>
  constexpr Limit(std::chrono::duration<Rep, Period> duration)  // NOLINT(*-explicit-*)
      : value(std::chrono::duration<double>(duration) < std::chrono::years(100)
                  ? std::chrono::duration_cast<std::chrono::nanoseconds>(duration)
                  : std::chrono::nanoseconds::max()) {}

  std::chrono::nanoseconds value;
};

}  // namespace poolwatch::detail
