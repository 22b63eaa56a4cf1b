#pragma once

#include <optional>
#include <string>

#include "agent/core.h"
#include "agent/http/server.h"
#include "agent/ingest/socket_server.h"

namespace poolwatch::agent {

struct AgentOptions {
  /// Empty: the default of contract::find_socket().
  std::string socket;
  Address metrics_listen{"127.0.0.1", 9745};
  Address control_listen{"127.0.0.1", 9746};
  CoreOptions core;
};

/// A Core on its Unix socket and its two HTTP listeners. It serves from construction to
/// destruction.
class Agent {
 public:
  /// Throws if it cannot have one of the three, or if another agent has the state directory.
  Agent(const AgentOptions& options, const Clock& clock);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent();

  /// See Core::maintain().
  void maintain() { core_.maintain(); }
  /// See Core::refresh_policy().
  void refresh_policy(bool at_once) { core_.refresh_policy(at_once); }

 private:
  SocketServer socket_;
  Core core_;
  std::optional<HttpServer> metrics_;
  std::optional<HttpServer> control_;
};

}  // namespace poolwatch::agent
