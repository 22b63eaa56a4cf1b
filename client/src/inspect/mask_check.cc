#include "client/src/inspect/mask_check.h"

#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

#include "client/src/inspect/thread_clock.h"
#include "client/src/system/read_file.h"

namespace poolwatch::internal::inspect {
namespace {

/// More than it takes to leave a system call or a signal handler.
constexpr std::chrono::microseconds kRealWork{200};
constexpr int kSteadyReadings = 2;
/// For a thread that polls without sleeping, and so swaps its mask all the time.
constexpr int kQuickReadings = 16;

struct SignalStatus {
  bool masked;
  std::uint64_t sleeps;
};

/// What cannot be read counts as masked.
SignalStatus read_signal_status(pid_t thread) {
  const std::string text = read_file("/proc/self/task/" + std::to_string(thread) + "/status");
  const auto field = [&](std::string_view name, int base) {
    const std::size_t at = text.find(name);
    return at == std::string::npos ? ~0ULL : std::strtoull(&text[at + name.size()], nullptr, base);
  };
  return {((field("\nSigBlk:", 16) >> (SIGURG - 1)) & 1) != 0,
          field("\nvoluntary_ctxt_switches:", 10)};
}

bool may_swap_mask(const ThreadCall& call) {
  // By x86-64's numbers, as older headers lack some of the names.
  switch (call.number) {
    case 128:  // rt_sigtimedwait
    case 130:  // rt_sigsuspend
      return true;
    case 271:  // ppoll
      return call.arguments[3] != 0;
    case 281:  // epoll_pwait
    case 426:  // io_uring_enter
    case 441:  // epoll_pwait2
      return call.arguments[4] != 0;
    case 270:  // pselect6
    case 333:  // io_pgetevents
      return call.arguments[5] != 0;
    default:
      return false;
  }
}

}  // namespace

MaskCheck::Verdict MaskCheck::saw_running() {
  if (verdict_ == Verdict::masked) return verdict_;
  const auto cpu_time = cpu_time_of(thread_).value_or(cpu_time_);
  const SignalStatus status = read_signal_status(thread_);
  if (status.masked) {
    return cpu_time < out_of_handler_at_ ? Verdict::undecided : verdict_ = Verdict::masked;
  }
  if (verdict_ == Verdict::unmasked) return verdict_;

  if (sleeps_ == status.sleeps) {
    if (cpu_time - cpu_time_ < kRealWork) return verdict_;
    ++steady_readings_;
  }
  sleeps_ = status.sleeps;
  cpu_time_ = cpu_time_of(thread_).value_or(cpu_time);
  if (steady_readings_ < kSteadyReadings) return verdict_;
  for (int i = 0; i < kQuickReadings; ++i) {
    if (read_signal_status(thread_).masked) return verdict_ = Verdict::masked;
  }
  return verdict_ = Verdict::unmasked;
}

void MaskCheck::saw_asleep(const ThreadCall& call, std::chrono::nanoseconds cpu_time) {
  // Only for a thread that has been seen running: most never are, and reading the mask takes time.
  if (verdict_ != Verdict::undecided || !sleeps_ || may_swap_mask(call)) return;
  const bool masked = read_signal_status(thread_).masked;
  if (cpu_time_of(thread_) == cpu_time) verdict_ = masked ? Verdict::masked : Verdict::unmasked;
}

void MaskCheck::saw_handler() {
  out_of_handler_at_ = cpu_time_of(thread_).value_or(cpu_time_) + kRealWork;
}

}  // namespace poolwatch::internal::inspect
