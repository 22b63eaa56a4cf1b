#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <functional>
#include <stdexcept>
#include <string>

#include "proto/framing.h"
#include "proto/socket_path.h"
#include "tests/support/running_agent.h"
#include "wire.pb.h"

namespace poolwatch::test {

template <typename Message>
std::string frame_of(const Message& message) {
  std::string frame;
  contract::append_frame(frame, message.SerializeAsString());
  return frame;
}

inline wire::ClientMessage report_of(const std::string& pool) {
  wire::ClientMessage message;
  message.mutable_pool()->set_name(pool);
  message.mutable_pool()->set_kind("executor");
  message.mutable_pool()->set_generation(1);
  return message;
}

/// One end of the agent's socket, for sending what the real one never would.
class WirePeer {
 public:
  /// A client of the agent.
  explicit WirePeer(const RunningAgent& agent) : socket_(open_socket(::connect, agent.socket())) {}

  /// The agent for the next process that connects to `path`.
  explicit WirePeer(const std::string& path) {
    const contract::UniqueFd listener = open_socket(::bind, path);
    if (::listen(listener.get(), 1) != 0 || !is_ready(listener, POLLIN, kHang)) {
      throw std::runtime_error("nothing connects to " + path);
    }
    socket_.reset(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  }

  /// False if the other end has closed, or has taken nothing for `patience`.
  bool send(std::string_view bytes, std::chrono::milliseconds patience = kHang) const {
    while (!bytes.empty() && is_ready(socket_, POLLOUT, patience)) {
      const ssize_t sent =
          ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent < 0) return false;
      bytes.remove_prefix(sent);
    }
    return bytes.empty();
  }

  void greet(const std::string& application, const std::string& process_id = "id") const {
    wire::ClientMessage message;
    message.mutable_hello()->set_application(application);
    message.mutable_hello()->set_process_id(process_id);
    send(frame_of(message));
  }

  /// The reason in the agent's next refusal; empty if none comes.
  std::string refusal() { return await(&wire::AgentMessage::has_refusal).refusal().reason(); }
  std::uint32_t welcome() {
    return await(&wire::AgentMessage::has_welcome).welcome().process_index();
  }

  /// With no stacks.
  void answer_inspection() {
    const auto asked = await([](const auto& one) { return one.command().has_inspect(); });
    wire::ClientMessage message;
    message.mutable_reply()->set_command_id(asked.command().id());
    message.mutable_reply()->set_status(wire::Reply::OK);
    send(frame_of(message));
  }

  /// Returns when the agent has closed its end too.
  void leave() {
    ::shutdown(socket_.get(), SHUT_WR);
    await([](const auto&) { return false; });
  }

 private:
  static constexpr std::chrono::milliseconds kHang{20'000};

  /// The agent's next message that is wanted; an empty one if none comes.
  wire::AgentMessage await(const std::function<bool(const wire::AgentMessage&)>& wanted) {
    for (std::array<char, 4096> block{};;) {
      while (const auto frame = input_.next()) {
        wire::AgentMessage message;
        if (message.ParseFromString(std::string(*frame)) && wanted(message)) return message;
      }
      if (!is_ready(socket_, POLLIN, kHang)) return {};
      const ssize_t size = ::read(socket_.get(), block.data(), block.size());
      if (size <= 0) return {};
      input_.feed({block.data(), static_cast<std::size_t>(size)});
    }
  }

  static contract::UniqueFd open_socket(int (*call)(int, const sockaddr*, socklen_t),
                                        const std::string& path) {
    contract::UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_un address = contract::socket_address(path).value();
    if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::system_error(errno, std::generic_category(), path);
    }
    return socket;
  }

  static bool is_ready(const contract::UniqueFd& socket, short event,
                       std::chrono::milliseconds patience) {
    pollfd awaited{socket.get(), event, 0};
    return ::poll(&awaited, 1, static_cast<int>(patience.count())) == 1;
  }

  contract::UniqueFd socket_;
  contract::FrameReader input_;
};

}  // namespace poolwatch::test
