#pragma once

#include <cstdint>
#include <string>

#include "tests/support/child_process.h"

namespace poolwatch::test {

/// From the line "listening on port N" that a server example starts with.
inline std::uint16_t announced_port(ChildProcess& server) {
  const std::string line = server.read_line();
  return static_cast<std::uint16_t>(std::stoi(line.substr(line.rfind(' '))));
}

}  // namespace poolwatch::test
