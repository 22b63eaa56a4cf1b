#pragma once

#include <string>

#include "proto/unique_fd.h"

namespace poolwatch::test {

/// A loopback port for a server that must be known before it starts, or must come back at the same
/// address. It stays bound without listening: the kernel then gives it to nobody who asks for any
/// port, but lets a server with SO_REUSEADDR have it.
class ReservedPort {
 public:
  ReservedPort();

  /// As "host:port".
  const std::string& address() const { return address_; }

 private:
  contract::UniqueFd socket_;
  std::string address_;
};

}  // namespace poolwatch::test
