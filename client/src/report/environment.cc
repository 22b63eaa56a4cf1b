#include "client/src/report/environment.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>

#include "client/src/report/reporter.h"
#include "client/src/system/fork.h"
#include "client/src/system/warn.h"
#include "poolwatch/connection.h"
#include "proto/socket_path.h"

namespace poolwatch {
namespace internal {
namespace {

/// Guarded by Fork::mutex(); a child keeps them.
ConnectionOptions& configured() {
  static auto* const options = new ConnectionOptions();
  return *options;
}

/// A setuid program does not let its caller choose who commands its pools.
std::string variable(const char* name) {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

bool means_no(const std::string& value) {
  constexpr std::array<const char*, 5> kNo = {"", "0", "false", "no", "off"};
  return std::any_of(kNo.begin(), kNo.end(),
                     [&](const char* no) { return ::strcasecmp(value.c_str(), no) == 0; });
}

}  // namespace

Environment read_environment() {
  std::unique_lock lock(Fork::mutex());
  const ConnectionOptions options = configured();
  lock.unlock();

  Environment environment{options.application.value_or(variable("POOLWATCH_APPLICATION")),
                          options.socket.value_or(variable("POOLWATCH_SOCKET")),
                          options.disabled.value_or(!means_no(variable("POOLWATCH_DISABLE")))};
  if (environment.application.empty()) environment.application = program_invocation_short_name;
  if (environment.application.empty()) environment.application = "unknown";
  if (environment.application.size() > contract::kMaxNameBytes) {
    environment.application.resize(contract::kMaxNameBytes);
    warn(environment.application, "the application's name was too long, and is cut to this");
  }
  return environment;
}

}  // namespace internal

void configure(ConnectionOptions options) {
  using internal::PerProcess;
  using internal::Reporter;
  if (options.application &&
      (options.application->empty() || options.application->size() > contract::kMaxNameBytes)) {
    throw std::invalid_argument("poolwatch::configure: the application needs a name of 1 to " +
                                std::to_string(contract::kMaxNameBytes) + " bytes");
  }
  if (options.socket && !options.socket->empty()) {
    const std::string fault = contract::find_socket(*options.socket).fault;
    if (!fault.empty()) throw std::invalid_argument("poolwatch::configure: " + fault);
  }
  if (PerProcess<Reporter>::get().has_started()) {
    throw std::logic_error("poolwatch::configure must be called before the first pool is created");
  }
  const std::lock_guard lock(internal::Fork::mutex());
  internal::configured() = std::move(options);
}

ConnectionStatus connection_status() {
  return internal::PerProcess<internal::Reporter>::get().status();
}

}  // namespace poolwatch
