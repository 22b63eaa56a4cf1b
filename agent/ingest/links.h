#pragma once

#include <cstdint>
#include <string_view>

#include "wire.pb.h"

namespace poolwatch::agent {

/// One connection of one client. Never reused.
using LinkId = std::uint64_t;

/// The way to the clients. Any thread may call it; it never blocks, and ignores a closed link.
class Links {
 public:
  virtual ~Links() = default;
  virtual void send(LinkId link, const wire::AgentMessage& message) = 0;
  /// LinkListener::on_close() follows.
  virtual void close(LinkId link) = 0;
};

/// What arrives from the clients, on one thread.
class LinkListener {
 public:
  virtual ~LinkListener() = default;
  virtual void on_open(LinkId link) = 0;
  virtual void on_bytes(LinkId link, std::string_view bytes) = 0;
  virtual void on_close(LinkId link) = 0;
  /// About once a second.
  virtual void on_tick() = 0;
};

}  // namespace poolwatch::agent
