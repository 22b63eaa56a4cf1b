#include "client/src/system/warn.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <string>

#include "client/src/system/service_thread.h"

namespace poolwatch::internal {
namespace {

constexpr int kLinesPerSecond = 10;
constexpr std::size_t kLongestWarning = 1000;

bool may_warn_now() {
  static constinit std::atomic<std::int64_t> current_second{0};
  static constinit std::atomic<std::int64_t> lines{0};
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  const std::int64_t second = std::chrono::duration_cast<std::chrono::seconds>(now).count();
  if (current_second.exchange(second) != second) lines.store(0);
  return lines.fetch_add(1) < kLinesPerSecond;
}

/// A stderr whose reader has gone must not kill the host.
void write_without_sigpipe(std::string_view line) {
  const SignalsBlocked blocked;
  if (::write(STDERR_FILENO, line.data(), line.size()) >= 0 || errno != EPIPE) return;
  sigset_t pipe_signal;
  ::sigemptyset(&pipe_signal);
  ::sigaddset(&pipe_signal, SIGPIPE);
  const timespec no_wait{};
  ::sigtimedwait(&pipe_signal, nullptr, &no_wait);
}

}  // namespace

void warn(std::string_view subject, std::string_view text) noexcept {
  static constinit std::atomic<std::uint64_t> left_out{0};
  if (!may_warn_now()) {
    left_out.fetch_add(1);
    return;
  }
  try {
    std::string line = "poolwatch: ";
    if (!subject.empty()) line.append(subject).append(": ");
    line.append(text.substr(0, kLongestWarning));
    std::replace_if(
        line.begin(), line.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7f; },
        '?');
    if (const std::uint64_t count = left_out.exchange(0)) {
      line += " (" + std::to_string(count) + " earlier lines were left out)";
    }
    write_without_sigpipe(line + '\n');
  } catch (const std::bad_alloc&) {
    left_out.fetch_add(1);
  }
}

}  // namespace poolwatch::internal
