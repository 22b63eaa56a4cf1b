#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "poolwatch/detail/export.h"

namespace poolwatch {

/// How the process reports. None of it is needed: the first pool starts the reporter. A field that
/// is left unset comes from the environment.
struct ConnectionOptions {
  /// The `application` label, up to 128 bytes. Default: POOLWATCH_APPLICATION, or the program's
  /// name.
  std::optional<std::string> application = {};

  /// Default: POOLWATCH_SOCKET, or where an agent without flags listens.
  std::optional<std::string> socket = {};

  /// Pools work as ever, but no reporter starts. Default: whether POOLWATCH_DISABLE is set to
  /// anything but "", "0", "false", "no" or "off".
  std::optional<bool> disabled = {};
};

/// Call it before the first pool is created; afterwards it throws std::logic_error. A forked child
/// may call it again. Throws std::invalid_argument for a name or path that cannot be used.
POOLWATCH_API void configure(ConnectionOptions options);

enum class ConnectionState : std::uint8_t {
  not_started,  ///< There has been no pool yet.
  disabled,
  no_agent,  ///< Nothing answers on the socket so far. The reporter keeps trying, silently.
  connected,
  refused,  ///< Permissions or a limit are in the way. It is logged once, and tried again.
};

struct ConnectionStatus {
  ConnectionState state = ConnectionState::not_started;
  std::string socket = {};
  /// Why the process is not connected, or why one of its pools is not reported.
  std::string detail = {};
  /// The `process_index` label, once an agent has given one.
  std::optional<std::uint32_t> process_index = {};
};

POOLWATCH_API ConnectionStatus connection_status();

}  // namespace poolwatch
