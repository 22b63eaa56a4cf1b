#include "tests/inspect/workloads.h"

#include <alloca.h>
#include <dlfcn.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>

// Keeps a function's frame, also where its last act is a call.
#define KEEP_FRAME() asm volatile("" ::: "memory")
#define KEEP(value) asm volatile("" : : "r"(value) : "memory")

namespace workload {

[[gnu::noinline]] void wait_for_reply() {
  pollfd release{release_fd, POLLIN, 0};
  if (::poll(&release, 1, -1) != 1) ++disturbed;
}

[[gnu::always_inline]] inline void await_ledger() {
  wait_for_reply();
  KEEP_FRAME();
}

[[gnu::noinline]] void settle_order() {
  await_ledger();
  KEEP_FRAME();
}

[[gnu::noinline]] void count_to(int limit) {
  for (int i = 0; i < limit; ++i) KEEP(i);
}

[[gnu::noinline]] void burn_cpu() {
  while (!released.load()) count_to(1'000'000);
}

[[gnu::noinline]] void recurse(int depth) {  // NOLINT(misc-no-recursion)
  depth > 0 ? recurse(depth - 1) : (released ? void() : wait_for_reply());
  KEEP_FRAME();
}

[[gnu::noinline]] void leave_old_frames(int depth) {
  if (depth > 0) leave_old_frames(depth - 1);
  KEEP_FRAME();
}

/// Its buffer is never written, and so is full of the return addresses of earlier calls.
[[gnu::noinline]] void wait_over_old_frames() {
  std::array<char, 1000> buffer;
  KEEP(buffer.data());
  pollfd release{release_fd, POLLIN, 0};
  ::poll(&release, 1, -1);
}

[[gnu::noinline]] void wait_over_alloca(std::size_t bytes) {
  KEEP(alloca(bytes));
  pollfd release{release_fd, POLLIN, 0};
  ::poll(&release, 1, -1);
}

[[gnu::noinline]] void after_old_frames() {
  leave_old_frames(100);
  wait_over_old_frames();
  KEEP_FRAME();
}

[[gnu::noinline]] void after_old_frames_with_alloca() {
  leave_old_frames(100);
  wait_over_alloca(1000 + static_cast<std::size_t>(release_fd));
  KEEP_FRAME();
}

[[gnu::noinline]] void raise_and_wait_in_handler() {
  std::signal(SIGUSR1, [](int) { wait_for_reply(); });
  std::raise(SIGUSR1);
  KEEP_FRAME();
}

/// A symbol may hold anything. The assembler cannot name the cold part that TSan would add.
[[gnu::noinline, gnu::no_sanitize_thread]] void oddly_named() asm(
    "\"</text><script>&;\x1b[31m\xff\"");
void oddly_named() {
  wait_for_reply();
  KEEP_FRAME();
}

/// The library's constructor never returns, so this holds the dynamic linker's lock.
[[gnu::noinline]] void load_hanging_library() {
  ::dlopen(HANGING_LIBRARY, RTLD_NOW);
  KEEP_FRAME();
}

long now_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

template <typename Call>
void check_wait(long nanoseconds, Call call) {
  const long began = now_ns();
  if (call() != 0 || now_ns() - began < nanoseconds) ++disturbed;
  ++calls;
}

/// Goes in and out of calls that SA_RESTART does not restart.
[[gnu::noinline]] void work_between_waits() {
  const int epoll = ::epoll_create1(EPOLL_CLOEXEC);
  const timespec pause{0, 50'000};
  epoll_event event{};
  while (!released.load()) {
    count_to(300'000);
    check_wait(pause.tv_nsec, [&] { return ::nanosleep(&pause, nullptr); });
    count_to(300'000);
    check_wait(pause.tv_nsec, [&] { return ::ppoll(nullptr, 0, &pause, nullptr); });
    count_to(3'000'000);
    check_wait(1'000'000, [&] { return ::epoll_wait(epoll, &event, 1, 1); });
  }
  ::close(epoll);
}

/// As an event loop does, it takes signals only inside ppoll.
template <int Work>
[[gnu::noinline]] void work_with_signals_masked() {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  const timespec pause{0, 50'000};
  while (!released.load()) {
    count_to(Work);
    check_wait(pause.tv_nsec, [&] { return ::ppoll(nullptr, 0, &pause, &before); });
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Task find(const char* name) {
  struct Named {
    const char* name;
    Task task;
  };
  const Named all[] = {{"wait", settle_order},
                       {"spin", burn_cpu},
                       {"deep", [] { recurse(300); }},
                       {"old-frames", after_old_frames},
                       {"alloca", after_old_frames_with_alloca},
                       {"in-handler", raise_and_wait_in_handler},
                       {"odd", oddly_named},
                       {"dlopen", load_hanging_library},
                       {"waits", work_between_waits},
                       {"masked-loop", work_with_signals_masked<30'000>},
                       {"masked-spin", work_with_signals_masked<300'000'000>}};
  for (const Named& one : all) {
    if (std::strcmp(one.name, name) == 0) return one.task;
  }
  return nullptr;
}

}  // namespace workload
