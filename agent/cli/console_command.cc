#include <fmt/core.h>

#include "agent/cli/api_client.h"
#include "agent/cli/locations.h"
#include "agent/http/url.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

/// Where a browser reaches the control listener.
Result<Address> browser_address(const Invocation& invocation) {
  if (invocation.has("--port")) {
    const std::uint32_t port = parse_number(invocation.get("--port")).value_or(0);
    if (port == 0 || port > 65535) {
      return invalid(
          fmt::format("--port: \"{}\" is not a port from 1 to 65535", invocation.get("--port")));
    }
    return Address{"127.0.0.1", static_cast<std::uint16_t>(port)};
  }
  Result<Address> address = find_control_address(invocation);
  if (address && address->host == "0.0.0.0") address->host = "127.0.0.1";
  if (address && address->host == "[::]") address->host = "[::1]";
  return address;
}

Result<> run_console(const Invocation& invocation) {
  const Result<Address> address = browser_address(invocation);
  if (!address) return Failed(address.error());
  return call_api(invocation, "POST", "/api/v1/console/codes", {}, [&](const Json::Value& answer) {
    invocation.out << printable(fmt::format("http://{}/#code={}", address->text(),
                                            answer["code"].asString()))
                   << '\n'
                   << std::flush;
    invocation.err << "The link logs in one browser tab, within "
                   << printable(answer["expires_in"].asString()) << ".\n";
  });
}

}  // namespace

Command console_command() {
  return {"console", "Print a link that opens the web console, logged in",
          "The link holds a code that works once, and not the token. For a pod:\n"
          "  kubectl port-forward POD 9746 &\n"
          "  kubectl exec POD -c poolwatch -- poolwatch console",
          with_location_parameters(
              {{"--port", "N", "The local end of a port forward, if it is another port"},
               address_parameter()}),
          run_console};
}

}  // namespace poolwatch::agent
