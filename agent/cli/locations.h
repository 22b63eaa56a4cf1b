#pragma once

#include <string>
#include <vector>

#include "agent/cli/command.h"

namespace poolwatch::agent {

/// Adds --socket, --state-dir and --token-file, by which the agent and the CLI find each other.
std::vector<Parameter> with_location_parameters(std::vector<Parameter> parameters);

/// --state-dir, or else `state` beside the socket.
Result<std::string> find_state_dir(const Invocation& invocation);

}  // namespace poolwatch::agent
