#include "client/src/inspect/signal_trap.h"

#include <sys/mman.h>
#include <sys/utsname.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <thread>

#include "client/src/inspect/thread_clock.h"
#include "client/src/system/fork.h"

namespace poolwatch::internal::inspect {
namespace {

constexpr std::size_t kTrapSlots = 128;
/// A function that calls none may keep data this far below its stack pointer.
constexpr Address kRedZone = 128;

struct TrapSlot {
  static constexpr int kFree = 0;
  static constexpr int kFilling = -1;
  static constexpr int kFilled = -2;

  /// One of the above, or the id of the thread that may fill the slot.
  std::atomic<int> state{kFree};
  const Cell* cell = nullptr;
  char* buffer = nullptr;
  std::array<Address, kRegisters> registers{};
  std::size_t size = 0;
  Ticks since = 0;
  Tag tag;
};

/// Static, so that a signal that comes at any time finds them.
constinit std::array<TrapSlot, kTrapSlots> trap_slots;

void fill_slot(int /*signal*/, siginfo_t* info, [[maybe_unused]] void* context) {
  if (info == nullptr || info->si_code != SI_TIMER) return;
  const auto index = static_cast<std::size_t>(info->si_value.sival_int);
  if (index >= kTrapSlots) return;
  TrapSlot& slot = trap_slots[index];
  int own_id = static_cast<int>(::syscall(SYS_gettid));
  if (!slot.state.compare_exchange_strong(own_id, TrapSlot::kFilling)) return;
#if defined(__x86_64__)
  static constexpr std::array<int, kRegisters> kInDwarfOrder = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (std::size_t i = 0; i < kRegisters; ++i) {
    slot.registers[i] = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[kInDwarfOrder[i]];
  }
#endif
  const int host_errno = errno;
  slot.size = copy_memory(slot.registers[kStackPointer] - kRedZone, slot.buffer, kMostStackBytes);
  errno = host_errno;
  slot.since = slot.cell->running_since.get();
  slot.tag = slot.cell->tag.of_task(slot.since);
  slot.state.store(TrapSlot::kFilled);
}

struct sigaction current_action() {
  struct sigaction action{};
  ::sigaction(SIGURG, nullptr, &action);
  return action;
}

bool is_claimed(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_sigaction != fill_slot;
}

/// Earlier kernels raise a CPU timer's signal from the tick itself, even inside a system call.
bool kernel_defers_cpu_timers() {
  utsname system{};
  std::pair<int, int> version;
  return ::uname(&system) == 0 &&
         // NOLINTNEXTLINE(*-string-to-number-conversion): the kernel's numbers fit.
         std::sscanf(system.release, "%d.%d", &version.first, &version.second) == 2 &&
         version >= std::pair(5, 10);
}

}  // namespace

class SignalTrap::Handler {
 public:
  Handler() {
    if (buffers_ == MAP_FAILED) throw std::bad_alloc();
    struct sigaction action{};
    action.sa_sigaction = fill_slot;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    // So that no handler of the host's can jump out of ours.
    ::sigfillset(&action.sa_mask);
    replace_unclaimed(action);
  }
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;
  ~Handler() {
    // The default also discards a SIGURG that is pending.
    replace_unclaimed({});
    ::munmap(buffers_, kBytes);
  }

  char* buffer(std::size_t slot) const {
    return static_cast<char*>(buffers_) + slot * kMostStackBytes;
  }

 private:
  static constexpr std::size_t kBytes = kTrapSlots * kMostStackBytes;

  static void replace_unclaimed(const struct sigaction& action) {
    if (is_claimed(current_action())) return;
    struct sigaction replaced{};
    ::sigaction(SIGURG, &action, &replaced);
    // The host came between the two calls.
    if (is_claimed(replaced)) ::sigaction(SIGURG, &replaced, nullptr);
  }

  /// Only the pages that stacks are copied to take memory.
  void* const buffers_ = ::mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
};

std::string_view SignalTrap::obstacle() {
  if (is_claimed(current_action())) return "running, no stack: the application has claimed SIGURG";
  if (!kernel_defers_cpu_timers()) return "running, no stack: sampling safely takes Linux 5.10";
  return {};
}

std::shared_ptr<SignalTrap::Handler> SignalTrap::install() {
  auto& installed = PerProcess<std::weak_ptr<Handler>>::get();
  auto handler = installed.lock();
  if (!handler) installed = handler = std::make_shared<Handler>();
  return handler;
}

std::unique_ptr<SignalTrap> SignalTrap::set(const std::shared_ptr<Handler>& handler,
                                            const RunningTask& task) {
  const auto slot = std::find_if(trap_slots.begin(), trap_slots.end(), [](const TrapSlot& one) {
    return one.state.load() == TrapSlot::kFree;
  });
  if (slot == trap_slots.end()) return nullptr;
  const auto index = static_cast<std::size_t>(slot - trap_slots.begin());
  auto trap = std::make_unique<SignalTrap>(handler, task.cell, index);
  slot->cell = task.cell.get();
  slot->buffer = handler->buffer(index);
  slot->state.store(task.thread_id);

  // The system calls themselves, for which older C libraries would have users link librt.
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGURG;
  event.sigev_value.sival_int = static_cast<int>(index);
  event._sigev_un._tid = task.thread_id;
  int timer = 0;
  if (::syscall(SYS_timer_create, cpu_clock_of(task.thread_id), &event, &timer) != 0)
    return nullptr;
  trap->timer_ = timer;
  // Relative: a time that had passed would be signalled from this thread, at any point of that one.
  const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = 1}};
  return ::syscall(SYS_timer_settime, timer, 0, &once, nullptr) == 0 ? std::move(trap) : nullptr;
}

SignalTrap::~SignalTrap() {
  if (timer_) ::syscall(SYS_timer_delete, *timer_);
  std::atomic<int>& state = trap_slots[slot_].state;
  for (int seen = state.load();
       seen == TrapSlot::kFilling || !state.compare_exchange_strong(seen, TrapSlot::kFree);
       seen = state.load()) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

std::optional<SignalTrap::Catch> SignalTrap::caught() const {
  const TrapSlot& slot = trap_slots[slot_];
  if (slot.state.load() != TrapSlot::kFilled) return std::nullopt;
  Catch result{{{}, slot.registers[kStackPointer] - kRedZone, {slot.buffer, slot.size}},
               slot.since,
               slot.tag};
  std::copy(slot.registers.begin(), slot.registers.end(), result.thread.registers.begin());
  return result;
}

}  // namespace poolwatch::internal::inspect
