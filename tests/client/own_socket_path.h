#pragma once

#include <string>

namespace poolwatch::test {

/// Where this test program's pools report to, so that they never reach a real agent.
const std::string& own_socket_path();

}  // namespace poolwatch::test
