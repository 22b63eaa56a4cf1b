#include "agent/http/address.h"

#include <civetweb.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "agent/http/url.h"

namespace poolwatch::agent {

Result<Address> parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view host = text.substr(0, colon);
  const std::optional<std::uint32_t> port = parse_number(text.substr(colon + 1));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const bool plain_host = std::ranges::all_of(host, [bracketed](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' ||
           (bracketed && (letter == ':' || letter == '[' || letter == ']'));
  });
  if (colon == std::string_view::npos || !plain_host || !port || *port > UINT16_MAX) {
    return invalid(fmt::format("\"{}\" is not HOST:PORT, such as 127.0.0.1:9745", text));
  }
  if (bracketed && mg_check_feature(MG_FEATURES_IPV6) == 0) {
    return invalid(fmt::format("{} is IPv6, which this system's civetweb was built without", text));
  }
  return Address{std::string(host.empty() ? "0.0.0.0" : host), static_cast<std::uint16_t>(*port)};
}

}  // namespace poolwatch::agent
