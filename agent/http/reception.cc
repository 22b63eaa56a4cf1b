#include "agent/http/reception.h"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include "agent/log.h"

namespace poolwatch::agent {
namespace {

using Stage = Visit::Stage;

/// A client loses its thread to a queued request once it has kept it waiting for this long.
constexpr std::chrono::milliseconds kMostDelayWhenBusy{100};
/// How often deadlines are looked at while there are connections.
constexpr int kBusyTickMs = 10;
constexpr int kQuietTickMs = 250;

/// Sets the port, if it is 0.
contract::UniqueFd listen_on(Address& address) {
  const auto failure = [&address](std::string_view cause) {
    return std::runtime_error(fmt::format("cannot listen on {}: {}", address.text(), cause));
  };
  addrinfo hints{};
  hints.ai_family = address.is_ipv6() ? AF_INET6 : AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(address.bare_host().c_str(),
                                      std::to_string(address.port).c_str(), &hints, &found)) {
    throw failure(::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  contract::UniqueFd socket(
      ::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), found->ai_addr, &found->ai_addrlen) != 0) {
    throw failure(error_text());
  }
  address.port =
      ntohs(address.is_ipv6() ? reinterpret_cast<sockaddr_in6*>(found->ai_addr)->sin6_port
                              : reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_port);
  return socket;
}

}  // namespace

Reception::Reception(Address address, std::uint16_t server_port, Duration patience)
    : address_(std::move(address)),
      server_{AF_INET, htons(server_port), {htonl(INADDR_LOOPBACK)}, {}},
      patience_(patience),
      listener_(listen_on(address_)),
      thread_([this] { run(); }) {}

Reception::~Reception() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void Reception::run() {
  const Clock clock;
  std::vector<char> scratch(std::size_t{128} * 1024);
  std::vector<pollfd> awaited;
  for (bool queue_left = false;;) {
    awaited.assign(1, {listener_.get(), POLLIN, 0});
    for (const Visit& visit : visits_) awaited.push_back(visit.awaited());
    ::poll(awaited.data(), awaited.size(),
           queue_left        ? kBusyTickMs
           : visits_.empty() ? -1
                             : kQuietTickMs);
    if ((awaited[0].revents & POLLHUP) != 0) return;

    const Instant now = clock.now();
    for (auto ready = awaited.begin(); Visit& visit : visits_) {
      if ((++ready)->revents != 0) visit.advance(now, scratch);
      if (!visit.awaits_server() && now - visit.since() > patience_) visit.give_up(now);
    }
    queue_left = serve_queued(now);
    visits_.remove_if([](const Visit& visit) { return visit.stage() == Stage::ended; });
    if (awaited[0].revents != 0) admit(now);
  }
}

void Reception::admit(Instant now) {
  // Few at a time, so that each has its turn to be read before later ones push it out.
  for (std::size_t count = 0; count < kMostVisits / 16; ++count) {
    contract::UniqueFd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client) {
      // Out of descriptors or memory, the listener stays readable.
      if (errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(kBusyTickMs));
      return;
    }
    if (visits_.size() == kMostVisits) drop_longest_waiting(now);
    visits_.emplace_back(std::move(client), now);
  }
}

void Reception::drop_longest_waiting(Instant now) {
  const auto dropped = std::ranges::min_element(visits_, {}, [](const Visit& visit) {
    return std::pair(visit.stage() == Stage::served, visit.since());
  });
  dropped->give_up(now);
  visits_.erase(dropped);
}

bool Reception::serve_queued(Instant now) {
  auto busy = static_cast<std::size_t>(std::ranges::count(visits_, Stage::served, &Visit::stage));
  for (auto visit = visits_.rbegin(); visit != visits_.rend(); ++visit) {
    if (visit->stage() != Stage::queued) continue;
    if (busy < kServerThreads) {
      ++busy;
    } else {
      const auto delay = [now](const Visit& one) { return one.delay_caused(now); };
      Visit& slowest = *std::ranges::max_element(visits_, {}, delay);
      if (delay(slowest) < kMostDelayWhenBusy) return true;
      slowest.give_up(now);
    }
    visit->serve(server_, now);
  }
  return false;
}

}  // namespace poolwatch::agent
