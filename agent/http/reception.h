#pragma once

#include <list>
#include <thread>

#include "agent/http/address.h"
#include "agent/http/visit.h"

namespace poolwatch::agent {

/// Stands between HTTP clients and a server that gives each connection a thread, as civetweb does
/// from accept() to close(). One thread here waits for all the clients.
///
/// 1. The server sees a request only when it is whole, so a client that is slow to ask holds none
///    of its threads.
/// 2. A client that is slow to read holds one, but only until another request needs it.
/// 3. When requests queue, the newest goes first: it is then not held up by a backlog of clients
///    that may never read.
/// 4. There are at most kMostVisits connections, each with one request and one piece of its answer.
///    A new one takes the place of the one that has waited longest.
class Reception {
 public:
  static constexpr std::size_t kMostVisits = 256;
  static constexpr std::size_t kServerThreads = 16;

  /// The server is on loopback. `patience` is how long a client may take over its request, and go
  /// without reading. Throws if it cannot listen.
  Reception(Address address, std::uint16_t server_port, Duration patience);
  Reception(const Reception&) = delete;
  Reception& operator=(const Reception&) = delete;
  ~Reception();

  /// With the port that was really bound.
  const Address& address() const { return address_; }

 private:
  void run();
  void admit(Instant now);
  void drop_longest_waiting(Instant now);
  /// Returns whether requests are left in the queue.
  bool serve_queued(Instant now);

  Address address_;
  const sockaddr_in server_;
  const Duration patience_;
  const contract::UniqueFd listener_;
  std::list<Visit> visits_;
  std::thread thread_;
};

}  // namespace poolwatch::agent
