#include "tests/support/reserved_port.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <system_error>

namespace poolwatch::test {

ReservedPort::ReservedPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in bound{};
  bound.sin_family = AF_INET;
  bound.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&bound);
  socklen_t size = sizeof bound;
  const int on = 1;
  if (::bind(socket_.get(), generic, size) != 0 ||
      ::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::getsockname(socket_.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "reserving a port");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(bound.sin_port));
}

}  // namespace poolwatch::test
