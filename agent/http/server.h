#pragma once

#include <functional>
#include <string>

#include "agent/http/address.h"
#include "agent/http/message.h"

struct mg_context;
struct mg_connection;

namespace poolwatch::agent {

/// One HTTP listener. Every request goes to the handler, on one of several threads.
class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  /// Throws if it cannot listen.
  HttpServer(Address address, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// With the port that was really bound.
  const Address& address() const { return address_; }

 private:
  static int on_request(mg_connection* connection);

  Address address_;
  const Handler handler_;
  mg_context* context_ = nullptr;
};

}  // namespace poolwatch::agent
