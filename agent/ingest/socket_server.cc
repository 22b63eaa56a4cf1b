#include "agent/ingest/socket_server.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <span>
#include <system_error>

#include "agent/log.h"
#include "proto/framing.h"
#include "proto/limits.h"

namespace poolwatch::agent {
namespace {

// The epoll keys that are not links.
constexpr std::uint64_t kStopKey = 0;
constexpr std::uint64_t kListenerKey = 1;

constexpr std::size_t kMostUnsentBytes = std::size_t{1} << 20;
/// And more for each pool, because a new policy changes all of them at once.
constexpr std::size_t kUnsentBytesOfAPool = std::size_t{32} << 10;
/// A client's turn. One that floods holds up the others for as long as this takes to digest.
constexpr std::size_t kReadBytes = std::size_t{8} << 10;
constexpr std::chrono::milliseconds kTick{1000};

}  // namespace

SocketServer::SocketServer(std::string chosen_path)
    : socket_(std::move(chosen_path)),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      stop_event_(::eventfd(0, EFD_CLOEXEC)),
      last_link_(kListenerKey) {
  if (!watch(EPOLL_CTL_ADD, stop_event_.get(), kStopKey, EPOLLIN) ||
      !watch(EPOLL_CTL_ADD, socket_.fd(), kListenerKey, EPOLLIN)) {
    throw std::system_error(errno, std::generic_category(), "epoll");
  }
}

void SocketServer::start(LinkListener& listener) {
  thread_ = std::thread([this, &listener] { run(listener); });
}

void SocketServer::stop() {
  if (!thread_.joinable()) return;
  ::eventfd_write(stop_event_.get(), 1);
  thread_.join();
}

bool SocketServer::watch(int operation, int fd, std::uint64_t key, std::uint32_t events) const {
  epoll_event event{.events = events, .data = {.u64 = key}};
  return ::epoll_ctl(epoll_.get(), operation, fd, &event) == 0;
}

void SocketServer::run(LinkListener& listener) {
  std::string buffer(kReadBytes, '\0');
  std::array<epoll_event, 64> events{};
  auto next_tick = std::chrono::steady_clock::now() + kTick;
  while (true) {
    const auto wait =
        std::chrono::ceil<std::chrono::milliseconds>(next_tick - std::chrono::steady_clock::now());
    if (wait.count() <= 0) {
      next_tick = std::chrono::steady_clock::now() + kTick;
      const bool is_new = socket_.restore();
      watch(is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, socket_.fd(), kListenerKey, EPOLLIN);
      listener.on_tick();
      continue;
    }
    const int count =
        ::epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(wait.count()));
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      const std::uint64_t key = event.data.u64;
      if (key == kStopKey) return;
      key == kListenerKey ? accept_client(listener) : serve(listener, key, buffer);
    }
  }
}

void SocketServer::accept_client(LinkListener& listener) {
  contract::UniqueFd client(
      ::accept4(socket_.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  const LinkId link = ++last_link_;
  if (!client || !watch(EPOLL_CTL_ADD, client.get(), link, EPOLLIN)) {
    if (errno == EAGAIN || errno == ECONNABORTED) return;
    // Out of descriptors, the listener stays readable. Rest it until the next tick, or spin.
    log_warning("cannot accept a client: " + error_text());
    watch(EPOLL_CTL_MOD, socket_.fd(), kListenerKey, 0);
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    connections_[link].socket = std::move(client);
  }
  listener.on_open(link);
}

void SocketServer::serve(LinkListener& listener, LinkId link, std::string& buffer) {
  std::unique_lock lock(mutex_);
  Connection& connection = connections_.at(link);
  flush(link, connection);
  lock.unlock();

  const ssize_t count = ::read(connection.socket.get(), buffer.data(), buffer.size());
  if (count > 0) {
    listener.on_bytes(link, std::string_view(buffer).substr(0, count));
  } else if (count == 0 || errno != EAGAIN) {
    // Closing alone would leave it in the epoll set while a forked child has a copy.
    watch(EPOLL_CTL_DEL, connection.socket.get(), link, 0);
    lock.lock();
    connections_.erase(link);
    lock.unlock();
    listener.on_close(link);
  }
}

void SocketServer::flush(LinkId link, Connection& connection) const {
  std::string& unsent = connection.unsent;
  if (unsent.empty()) return;
  const ssize_t count = ::send(connection.socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (count >= 0) {
    unsent.erase(0, count);
    if (unsent.empty()) unsent.shrink_to_fit();
  } else if (errno != EAGAIN) {
    // Only writing ends: a client that has exited may have left its last report to be read.
    unsent.clear();
    ::shutdown(connection.socket.get(), SHUT_WR);
  }
  if (std::exchange(connection.awaits_room, !unsent.empty()) != !unsent.empty()) {
    watch(EPOLL_CTL_MOD, connection.socket.get(), link,
          unsent.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT);
  }
}

void SocketServer::send(LinkId link, const wire::AgentMessage& message) {
  const std::string bytes = message.SerializeAsString();
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(link);
  if (found == connections_.end()) return;
  Connection& connection = found->second;
  std::set<std::size_t>& commanded = connection.commanded;
  if (connection.unsent.empty()) commanded.clear();
  if (commanded.size() < contract::kMaxPoolsPerProcess) {
    commanded.insert(std::hash<std::string>{}(message.command().pool()));
  }
  contract::append_frame(connection.unsent, bytes);
  if (connection.unsent.size() > kMostUnsentBytes + commanded.size() * kUnsentBytesOfAPool) {
    log_warning("dropped a client that does not read its socket");
    ::shutdown(connection.socket.get(), SHUT_RDWR);
  }
  flush(link, connection);
}

void SocketServer::close(LinkId link) {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(link);
  if (found != connections_.end()) ::shutdown(found->second.socket.get(), SHUT_RDWR);
}

}  // namespace poolwatch::agent
