#pragma once

#include <memory>

#include "agent/http/address.h"
#include "agent/http/message.h"

struct mg_connection;

namespace poolwatch::agent {

/// Makes civetweb ready, for servers and clients alike.
void start_civetweb();

using ClientConnection = std::unique_ptr<mg_connection, void (*)(mg_connection*)>;

/// Null if nothing listens there.
ClientConnection connect_to(const Address& address);

/// One HTTP exchange.
Result<Response> send_request(const Address& address, const Request& request);

}  // namespace poolwatch::agent
