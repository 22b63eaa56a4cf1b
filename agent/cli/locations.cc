#include "agent/cli/locations.h"

#include <filesystem>

#include "proto/socket_path.h"

namespace poolwatch::agent {

std::vector<Parameter> with_location_parameters(std::vector<Parameter> parameters) {
  parameters.push_back({"--socket", "PATH",
                        "The agent's socket (default: agent.sock in /run/poolwatch if that exists, "
                        "else in /tmp/poolwatch-UID)",
                        "POOLWATCH_SOCKET"});
  parameters.push_back({"--state-dir", "DIR",
                        "The agent's state directory (default: state beside the socket)",
                        "POOLWATCH_STATE_DIR"});
  parameters.push_back({"--token-file", "FILE",
                        "The control API's token (default: a random one in the state directory)",
                        "POOLWATCH_TOKEN_FILE"});
  return parameters;
}

Result<std::string> find_state_dir(const Invocation& invocation) {
  if (std::string chosen = invocation.get("--state-dir"); !chosen.empty()) return chosen;
  const contract::SocketPath socket = contract::find_socket(invocation.get("--socket"));
  if (!socket.fault.empty()) return refused(socket.fault);
  return std::filesystem::path(socket.path).replace_filename("state").string();
}

}  // namespace poolwatch::agent
