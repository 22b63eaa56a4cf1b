#pragma once

#include <cstdint>

#include "proto/unique_fd.h"

/// TCP on 127.0.0.1. A failure throws std::system_error.
namespace pipeline {

using poolwatch::contract::UniqueFd;

/// The socket does not block. Port 0 takes any that is free.
UniqueFd listen_on(std::uint16_t port);
std::uint16_t port_of(const UniqueFd& socket);
UniqueFd connect_to(std::uint16_t port);

}  // namespace pipeline
