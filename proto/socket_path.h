#pragma once

#include <sys/un.h>

#include <optional>
#include <string>

namespace poolwatch::contract {

struct SocketPath {
  std::string path;
  /// Why the path must not be used; empty if it may.
  std::string fault;
};

/// Where the default socket may be. Tests give their own.
struct DefaultDirectories {
  /// Used if it exists. Only root can make it, so whoever can write in it was let in on purpose.
  std::string shared = "/run/poolwatch";
  /// Otherwise this, with the user id appended. It does not depend on the environment, which
  /// differs between a service and its operator's shell.
  std::string private_prefix = "/tmp/poolwatch-";
};

/// The one rule by which client, agent and CLI find the socket: `chosen` if it is not empty, else
/// agent.sock in a default directory. Whoever holds the socket commands the pools, so a private
/// directory that another user made, or can write in, is a fault. Nothing is created here: the
/// agent makes a missing directory with mode 0700, and then asks again.
SocketPath find_socket(const std::string& chosen, const DefaultDirectories& directories = {});

/// Nothing if the path is too long for a Unix socket.
std::optional<sockaddr_un> socket_address(const std::string& path);

}  // namespace poolwatch::contract
