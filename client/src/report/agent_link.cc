#include "client/src/report/agent_link.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "client/src/system/fork.h"
#include "client/src/system/warn.h"
#include "proto/socket_path.h"

namespace poolwatch::internal {
namespace {

constexpr std::chrono::milliseconds kFirstRetry{50};
constexpr std::chrono::milliseconds kLongestRetry{1000};
constexpr std::chrono::milliseconds kExitWait{100};
/// So that a flood of commands cannot keep the reporter from its other work.
constexpr int kReadsAtATime = 16;

std::string new_process_id() {
  std::random_device source;
  const std::array<unsigned, 4> words = {source(), source(), source(), source()};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

/// The private default directory may have come into being after it was checked.
bool is_strangers(int fd, const std::string& path) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return path.starts_with(contract::DefaultDirectories().private_prefix) &&
         (::getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
          (peer.uid != ::geteuid() && peer.uid != 0));
}

}  // namespace

AgentLink::AgentLink(Registry& registry, std::string application, std::string chosen_socket)
    : registry_(registry),
      chosen_socket_(std::move(chosen_socket)),
      hello_{std::move(application), new_process_id(), static_cast<std::uint32_t>(::getpid()), {}},
      retry_delay_(kFirstRetry),
      status_{.state = ConnectionState::no_agent} {}

void AgentLink::connect(TimePoint now) {
  const contract::SocketPath found = contract::find_socket(chosen_socket_);
  status_.socket = found.path;
  const auto address = contract::socket_address(found.path);
  if (!address || !found.fault.empty()) return hang_up(now, ConnectionState::refused, found.fault);

  std::unique_lock fork_lock(Fork::mutex());
  int error = socket_.open() ? 0 : errno;
  fork_lock.unlock();
  if (error == 0 &&
      ::connect(socket_.fd(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0) {
    error = errno;
  }
  if (error != 0) {
    const bool denied = error == EACCES || error == EPERM;
    return hang_up(
        now, denied ? ConnectionState::refused : ConnectionState::no_agent,
        "cannot connect to " + found.path + ": " + std::generic_category().message(error));
  }
  if (chosen_socket_.empty() && is_strangers(socket_.fd(), found.path)) {
    return hang_up(now, ConnectionState::refused, "another user is listening on " + found.path);
  }
  conversation_.emplace(registry_, hello_);
}

void AgentLink::hang_up(TimePoint now, ConnectionState state, std::string detail) {
  conversation_.reset();
  {
    const std::lock_guard lock(Fork::mutex());
    socket_.close();
  }
  status_.state = state;
  status_.detail = std::move(detail);
  if (state == ConnectionState::refused) {
    warn_once(status_.detail + "; the pools run on, unreported");
    retry_delay_ = kLongestRetry;
  }
  next_attempt_ = now + retry_delay_;
  retry_delay_ = std::min(2 * retry_delay_, kLongestRetry);
}

void AgentLink::warn_once(const std::string& text) {
  if (!std::exchange(warned_, true)) warn("", text);
}

bool AgentLink::read_input() {
  std::array<char, 16384> block;
  for (int reads = 0; reads < kReadsAtATime && conversation_->wants_input(); ++reads) {
    const ssize_t size = ::recv(socket_.fd(), block.data(), block.size(), 0);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    conversation_->receive({block.data(), static_cast<std::size_t>(size)});
    if (size < std::ssize(block)) break;
  }
  return true;
}

bool AgentLink::write_output() {
  // Twice: what was waiting, and then the reports that are due. News that comes meanwhile wakes us.
  for (int batch = 0; batch < 2; ++batch) {
    const std::string_view output = conversation_->output();
    output_pending_ = false;
    if (output.empty()) break;
    const ssize_t sent = ::send(socket_.fd(), output.data(), output.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return false;
    conversation_->consume(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
    output_pending_ = sent < std::ssize(output);
    if (output_pending_) break;
  }
  return true;
}

void AgentLink::exchange(TimePoint now) {
  if (!conversation_ && now >= next_attempt_) connect(now);
  if (!conversation_) return;
  bool open = read_input();
  if (open && !write_output()) {
    // The agent may have said why it hung up.
    read_input();
    open = false;
  }
  if (const auto index = conversation_->process_index()) {
    hello_.process_index = status_.process_index = index;
    status_.state = ConnectionState::connected;
    status_.detail = conversation_->pool_refusal();
    if (!status_.detail.empty()) warn_once(status_.detail);
  }
  if (const auto& failure = conversation_->failure()) {
    hang_up(now, ConnectionState::refused, *failure);
  } else if (!open) {
    hang_up(now, ConnectionState::no_agent, "the agent closed the connection");
  }
}

void AgentLink::start_round() {
  if (!conversation_) return;
  conversation_->start_round();
  // Only a connection that lasted: one that ends at once must not be retried at full speed.
  if (conversation_->process_index()) retry_delay_ = kFirstRetry;
}

void AgentLink::finish() {
  const TimePoint now = std::chrono::steady_clock::now();
  // A second time if the first connection turns out to be to an agent that has since restarted.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!conversation_) connect(now);
    if (!conversation_) return;
    conversation_->start_round();
    bool open = write_output();
    while (open && output_pending_ && std::chrono::steady_clock::now() < now + kExitWait) {
      pollfd writable{socket_.fd(), POLLOUT, 0};
      ::poll(&writable, 1, static_cast<int>(kExitWait.count() / 10));
      open = write_output();
    }
    hang_up(now, ConnectionState::no_agent, "the process is ending");
    if (open) return;
  }
}

pollfd AgentLink::interest() const {
  if (!conversation_) return {-1, 0, 0};
  const int events = (conversation_->wants_input() ? POLLIN : 0) | (output_pending_ ? POLLOUT : 0);
  return {socket_.fd(), static_cast<short>(events), 0};
}

}  // namespace poolwatch::internal
