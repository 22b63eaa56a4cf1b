#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace poolwatch::agent {

/// The `poolwatch` program, given its arguments without its name. Returns the exit code.
int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& err);

}  // namespace poolwatch::agent
