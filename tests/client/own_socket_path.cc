#include "tests/client/own_socket_path.h"

#include "poolwatch/connection.h"
#include "tests/support/temp_dir.h"

namespace poolwatch::test {

const std::string& own_socket_path() {
  static const TempDir directory;
  static const std::string path = directory / "agent.sock";
  return path;
}

[[maybe_unused]] const bool kReportsToOwnSocket = [] {
  configure({.application = "client-test", .socket = own_socket_path()});
  return true;
}();

}  // namespace poolwatch::test
