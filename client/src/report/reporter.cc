#include "client/src/report/reporter.h"

#include <sys/socket.h>

#include <algorithm>
#include <span>
#include <thread>

#include "client/src/degradation/process_level.h"
#include "client/src/report/environment.h"
#include "client/src/sample/sampler.h"
#include "client/src/system/fork.h"
#include "client/src/system/warn.h"

namespace poolwatch::internal {
namespace {

constexpr std::chrono::milliseconds kRestAfterNews{20};
constexpr std::chrono::milliseconds kRestAfterFailure{100};

/// Runs at exit and at dlclose, after every static object, and so every static pool, is destroyed.
/// And before the library's other threads are stopped, since the reporter may start them.
[[gnu::destructor(102)]] void stop_reporter() {
  if (Reporter* reporter = PerProcess<Reporter>::peek()) reporter->stop();
}

}  // namespace

bool Reporter::start() {
  const std::lock_guard lock(mutex_);
  if (status_.state == ConnectionState::not_started) {
    const Environment environment = read_environment();
    if (!environment.disabled) {
      const std::lock_guard fork_lock(Fork::mutex());
      link_.emplace(registry_, environment.application, environment.socket);
      Fork::on_child([] {
        if (Reporter* inherited = PerProcess<Reporter>::peek()) inherited->close_in_child();
      });
    }
    status_.state = environment.disabled ? ConnectionState::disabled : ConnectionState::no_agent;
  }
  if (!link_) return false;
  if (!stopping_.load() && !thread_.start("poolwatch", [] { PerProcess<Reporter>::get().run(); })) {
    status_.detail = "the system has no thread for the reporter; the next new pool tries again";
    warn("", status_.detail);
  }
  return true;
}

void Reporter::close_in_child() {
  if (link_) link_->close_in_child();
  for (OwnSocket& end : doorbell_) end.close();
}

void Reporter::wake() {
  if (woken_.exchange(true)) return;
  const int host_errno = errno;
  const std::lock_guard lock(Fork::mutex());
  if (const int fd = doorbell_[1].fd(); fd >= 0) ::send(fd, "!", 1, MSG_NOSIGNAL);
  errno = host_errno;
}

void Reporter::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_.store(true);
  }
  wake();
  thread_.join_briefly();
  if (auto* inspector = PerProcess<inspect::Inspector>::peek()) inspector->stop();
}

bool Reporter::has_started() const { return status().state != ConnectionState::not_started; }

ConnectionStatus Reporter::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Reporter::run() {
  for (bool last = false; !last;) {
    const bool had_news = woken_.exchange(false);
    last = stopping_.load();
    try {
      if (last) {
        link_->finish();
      } else {
        step(had_news);
      }
    } catch (const std::exception& error) {
      warn("reporter", error.what());
      if (!last) std::this_thread::sleep_for(kRestAfterFailure);
    }
  }
}

void Reporter::step(bool had_news) {
  const TimePoint now = std::chrono::steady_clock::now();
  if (now >= next_round_) {
    next_round_ = now + contract::kReportInterval;
    PerProcess<inspect::Inspector>::get().notice_stuck_tasks(registry_.listed());
    registry_.retire_ended(now);
    std::vector<std::shared_ptr<PoolRecord>> working;
    for (const auto& listed : registry_.listed()) {
      if (listed.record->tick(now)) working.push_back(listed.record);
    }
    PerProcess<Sampler>::get().watch(std::move(working));
    link_->start_round();
    if (next_watch_ == TimePoint::max()) next_watch_ = now;
  }
  if (now >= next_watch_) watch_backlogs(now);
  // Before the exchange, so that it reports what ended; and after, for the layers that it brought.
  const auto expire_layers = [&] {
    TimePoint next = expire_lease(now);
    for (const auto& listed : registry_.listed()) {
      if (listed.live) next = std::min(next, listed.record->expire_layers(now));
    }
    return next;
  };
  expire_layers();
  link_->exchange(now);
  {
    const std::lock_guard lock(mutex_);
    status_ = link_->status();
  }
  sleep_until(std::min({expire_layers(), next_round_, next_watch_, link_->next_attempt()}),
              had_news);
}

void Reporter::watch_backlogs(TimePoint now) {
  next_watch_ = TimePoint::max();
  for (const auto& listed : registry_.listed()) {
    const PoolRecord::Backlog backlog = listed.record->watch_backlog(now);
    if (backlog != PoolRecord::Backlog::unwatched) next_watch_ = now + BacklogWatch::kInterval;
    // The agent judges a pool together with its process's use of the CPU.
    if (backlog == PoolRecord::Backlog::news) link_->report_process();
  }
}

void Reporter::sleep_until(TimePoint until, bool had_news) {
  std::unique_lock lock(Fork::mutex());
  std::array<pollfd, 2> watched = {pollfd{doorbell_[0].fd(), POLLIN, 0}, link_->interest()};
  if (watched[0].fd < 0 || doorbell_[1].fd() < 0) {
    // Out of descriptors: look for news, and for the exit, now and then.
    if (!OwnSocket::open_pair(doorbell_)) until = std::min(until, time_after(kRestAfterFailure));
    watched[0].fd = doorbell_[0].fd();
  }
  lock.unlock();

  const auto wait_until = [&](TimePoint limit, std::span<pollfd> fds) {
    const timespec timeout = to_timespec(
        std::max<std::chrono::nanoseconds>(limit - std::chrono::steady_clock::now(), {}));
    const int ready = ::ppoll(fds.data(), fds.size(), &timeout, nullptr);
    // A host that has sandboxed itself with RLIMIT_NOFILE 0 may not poll either.
    if (ready < 0 && errno == EINVAL) {
      std::this_thread::sleep_until(std::min(limit, time_after(kRestAfterFailure)));
    }
    return ready > 0;
  };
  // A host that makes pools all the time is heard only so often. The agent is always heard at once.
  const bool agent_spoke = had_news && wait_until(std::min(until, time_after(kRestAfterNews)),
                                                  std::span(watched).last(1));
  // A wake() may have come before the doorbell was there.
  if (!agent_spoke && !woken_.load()) wait_until(until, watched);
  std::array<char, 64> rings{};
  if (watched[0].revents != 0 || woken_.load())
    ::recv(doorbell_[0].fd(), rings.data(), rings.size(), 0);
}

}  // namespace poolwatch::internal
