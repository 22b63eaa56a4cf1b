#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <cctype>
#include <csignal>

#include "agent/agent.h"
#include "agent/cli/command.h"
#include "agent/cli/locations.h"
#include "agent/http/url.h"
#include "agent/log.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

// Each of these reads one flag, and returns what is wrong with it.
using FlagFault = std::optional<std::string>;

FlagFault read_flag(const std::string& text, Address& value) {
  const Result<Address> address = parse_address(text);
  if (!address) return address.error().message;
  value = *address;
  return std::nullopt;
}

FlagFault read_flag(const std::string& text, std::size_t& value) {
  value = parse_number(text).value_or(0);
  if (value == 0) return fmt::format("\"{}\" is not a whole number above 0", text);
  return std::nullopt;
}

FlagFault read_flag(const std::string& text, Duration& value) {
  value = contract::parse_duration(text).value_or(Duration::zero());
  if (value > Duration::zero() && value <= std::chrono::seconds(30)) return std::nullopt;
  return fmt::format("\"{}\" is not a duration above 0 and up to 30s", text);
}

FlagFault read_flag(const std::string& text, std::string& metric_prefix) {
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  metric_prefix = text.substr(0, text.find_last_not_of('_') + 1);
  if (metric_prefix.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0 ||
      !std::ranges::all_of(text, in_name)) {
    return fmt::format("\"{}\" must be letters, digits and _, and not start with a digit", text);
  }
  return std::nullopt;
}

Result<AgentOptions> read_agent_options(const Invocation& invocation) {
  AgentOptions options;
  const auto read = [&invocation](const std::string& flag, auto& value) -> FlagFault {
    const FlagFault fault =
        invocation.has(flag) ? read_flag(invocation.get(flag), value) : FlagFault{};
    return fault ? flag + ": " + *fault : fault;
  };
  for (const FlagFault& fault :
       {read("--metrics-listen", options.metrics_listen),
        read("--control-listen", options.control_listen),
        read("--metric-prefix", options.core.metric_prefix),
        read("--max-pools", options.core.max_pools), read("--max-series", options.core.max_series),
        read("--max-clients", options.core.max_clients),
        read("--confirm-timeout", options.core.confirm_timeout)}) {
    if (fault) return invalid(*fault);
  }
  const Result<std::string> state_dir = find_state_dir(invocation);
  if (!state_dir) return Failed(state_dir.error());
  options.socket = invocation.get("--socket");
  options.core.state_dir = *state_dir;
  options.core.token_file = invocation.get("--token-file");
  options.core.group_access = invocation.has("--group-access");
  options.core.policy = {invocation.get("--policy"), invocation.get("--region")};
  return options;
}

/// How many of `wanted` clients leave descriptors for scrapes, changes and the state.
std::size_t make_room_for_clients(std::size_t wanted) {
  constexpr rlim_t kOwnDescriptors = 256;
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return wanted;
  // The usual soft limit of 1,024 descriptors is too few for the default number of clients.
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  const rlim_t room = files.rlim_max - std::min(files.rlim_max / 2, kOwnDescriptors);
  if (room >= wanted) return wanted;
  log_warning(
      fmt::format("--max-clients is lowered to {}: the agent may have only {} file descriptors",
                  room, files.rlim_max));
  return room;
}

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
#ifdef M_ARENA_MAX
  // Scrapes land on any of many threads, and glibc would keep a scrape's memory for each.
  ::mallopt(M_ARENA_MAX, 2);
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 2 << 20);
  // An answer is thousands of small blocks. Merging each as it is freed is cheaper than all later.
  ::mallopt(M_MXFAST, 0);
#endif
}

/// By itself glibc returns only the top of its heap, so the holes that ended pools and large
/// answers leave would stay resident, and add up.
void return_free_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

Result<> run_agent(const Invocation& invocation) {
  Result<AgentOptions> options = read_agent_options(invocation);
  if (!options) return Failed(options.error());
  prepare_process();
  options->core.max_clients = make_room_for_clients(options->core.max_clients);
  // Blocked before any thread starts, so that only the wait below receives them.
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const Clock clock;
  Agent agent(*options, clock);
  constexpr auto kTicksPerSecond = std::chrono::seconds(1) / WatchedFile::kPollInterval;
  const timespec interval{.tv_sec = 0, .tv_nsec = Duration(WatchedFile::kPollInterval).count()};
  for (std::int64_t tick = 1;; ++tick) {
    const int signal = ::sigtimedwait(&signals, nullptr, &interval);
    if (signal == SIGTERM || signal == SIGINT) break;
    agent.refresh_policy(/*at_once=*/signal == SIGHUP);
    if (tick % kTicksPerSecond == 0) agent.maintain();
    if (tick % (10 * kTicksPerSecond) == 0) return_free_memory();
  }
  log_info("stopping");
  return {};
}

}  // namespace

Command agent_command() {
  const AgentOptions defaults;
  const auto help = [](std::string_view text, const auto& value) {
    return fmt::format("{} (default: {})", text, value);
  };
  return {
      "agent", "Run the sidecar: serve /metrics and the control API",
      "It runs until SIGTERM or SIGINT. Port 0 picks a free port, which endpoints.json in the\n"
      "state directory then shows.",
      with_location_parameters({
          {"--metrics-listen", "HOST:PORT",
           help("Where to serve /metrics and /healthz", defaults.metrics_listen.text())},
          {"--control-listen", "HOST:PORT",
           help("Where to serve the control API", defaults.control_listen.text())},
          {"--policy", "FILE", "Settings for pools, read again when it changes and on SIGHUP",
           "POOLWATCH_POLICY"},
          {"--region", "NAME", "Which of the policy's regional shares to take", "POOLWATCH_REGION"},
          {"--metric-prefix", "TEXT",
           help("The start of every pool metric's name", defaults.core.metric_prefix)},
          {"--max-pools", "N", help("The most pools to keep", defaults.core.max_pools)},
          {"--max-series", "N", help("The most series of all pools", defaults.core.max_series)},
          {"--max-clients", "N", help("The most processes to serve", defaults.core.max_clients)},
          {"--confirm-timeout", "DURATION",
           help("How long a pool has to confirm a change",
                contract::format_duration(defaults.core.confirm_timeout))},
          {"--group-access", "", "Let the state directory's group read the token"},
      }),
      run_agent};
}

}  // namespace poolwatch::agent
