#include "examples/pipeline/receiver.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

namespace pipeline {

Receiver::Receiver(std::uint16_t port, std::function<void(Message)> take)
    : listener_(listen_on(port)),
      take_(std::move(take)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Receiver::serve(const std::stop_token& stop) {
  // This wakes poll().
  const std::stop_callback wake(stop, [this] { ::shutdown(listener_.get(), SHUT_RDWR); });
  std::vector<pollfd> polled;
  while (!stop.stop_requested()) {
    polled.clear();
    for (const Connection& connection : connections_) {
      const short events = connection.unsent.empty() ? POLLIN : POLLIN | POLLOUT;
      polled.push_back({connection.socket.get(), events, 0});
    }
    const short accepting = connections_.size() < kMaxConnections ? POLLIN : 0;
    polled.push_back({listener_.get(), accepting, 0});
    if (::poll(polled.data(), polled.size(), -1) < 0) continue;

    for (std::size_t i = 0; i < connections_.size(); ++i) {
      if (polled[i].revents == 0) continue;
      Connection& connection = connections_[i];
      const bool is_open = receive(connection);
      if (!acknowledge(connection) || !is_open) connection.socket.reset();
    }
    std::erase_if(connections_, [](const Connection& connection) { return !connection.socket; });
    if ((polled.back().revents & POLLIN) != 0) {
      UniqueFd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (socket) connections_.push_back({std::move(socket)});
    }
  }
}

bool Receiver::receive(Connection& connection) {
  std::array<char, 64 * 1024> chunk;
  const ssize_t size = ::recv(connection.socket.get(), chunk.data(), chunk.size(), 0);
  if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
  connection.unread.append(chunk.data(), size);

  std::string_view rest = connection.unread;
  while (rest.size() >= sizeof(Header)) {
    Header header;
    std::memcpy(&header, rest.data(), sizeof header);
    if (const char* fault = find_fault(connection, header)) {
      std::fprintf(stderr, "pipeline: closing a connection: %s\n", fault);
      return false;
    }
    if (rest.size() < sizeof header + header.body_bytes) break;

    std::uint64_t& last_taken = filter_.last_taken(header.producer);
    if (header.sequence > last_taken) {
      take_({header, std::string(rest.substr(sizeof header, header.body_bytes))});
      last_taken = header.sequence;
    } else {
      ++retries_ignored_;
    }
    // A retry is acknowledged too: it came because the first acknowledgement did not arrive.
    connection.owed = last_taken;
    connection.producer = header.producer;
    rest.remove_prefix(sizeof header + header.body_bytes);
  }
  connection.unread.erase(0, connection.unread.size() - rest.size());
  return true;
}

const char* Receiver::find_fault(const Connection& connection, const Header& header) {
  if (header.body_bytes > kMaxBodyBytes) return "a message is above 16 KiB";
  if (header.sequence == 0) return "sequence numbers start at 1";
  if (connection.producer.value_or(header.producer) != header.producer) {
    return "it carries a second producer";
  }
  // To take it would acknowledge the missing ones, and have their retries ignored.
  const std::uint64_t last_taken = filter_.last_taken(header.producer);
  if (last_taken != 0 && header.sequence - 1 > last_taken) return "a sequence number was skipped";
  return nullptr;
}

bool Receiver::acknowledge(Connection& connection) {
  while (connection.owed || !connection.unsent.empty()) {
    if (connection.unsent.empty()) {
      const Acknowledgement sequence = *std::exchange(connection.owed, std::nullopt);
      connection.unsent.assign(reinterpret_cast<const char*>(&sequence), sizeof sequence);
    }
    const ssize_t size = ::send(connection.socket.get(), connection.unsent.data(),
                                connection.unsent.size(), MSG_NOSIGNAL);
    if (size < 0) return errno == EAGAIN || errno == EINTR;
    connection.unsent.erase(0, size);
  }
  return true;
}

}  // namespace pipeline
