#include "tests/support/running_agent.h"

#include <csignal>
#include <fstream>

#include "tests/support/eventually.h"

namespace poolwatch::test {

RunningAgent::RunningAgent(AgentLaunch launch) : launch_(std::move(launch)) {
  if (launch_.at_once) start();
}

void RunningAgent::start() {
  Arguments arguments = {launch_.program,    "agent",          "--socket",         socket(),
                         "--state-dir",      state_dir(),      "--control-listen", "127.0.0.1:0",
                         "--metrics-listen", metrics_address()};
  arguments.insert(arguments.end(), launch_.flags.begin(), launch_.flags.end());
  arguments.insert(arguments.begin(), launch_.wrapper.begin(), launch_.wrapper.end());
  ChildProcess& agent = process_.emplace(std::move(arguments), launch_.environment);

  // From the log, because endpoints.json is missing or stale on a disk that takes no writes.
  const std::string before_address = "/metrics, control ";
  if (!eventually([&] { return agent.err().contains(before_address) || !agent.running(); }) ||
      !agent.running()) {
    throw std::runtime_error("the agent did not start:\n" + agent.out() + agent.err());
  }
  const std::string log = agent.err();
  const std::size_t start = log.find(before_address) + before_address.size();
  control_address_ = log.substr(start, log.find(',', start) - start);
}

Outcome RunningAgent::stop(int signal_number) {
  Outcome outcome = process().stop(signal_number);
  process_.reset();
  return outcome;
}

void RunningAgent::crash_and_restart() {
  stop(SIGKILL);
  start();
}

Environment RunningAgent::client_environment(const std::string& application) const {
  return {{"POOLWATCH_SOCKET", socket()}, {"POOLWATCH_APPLICATION", application}};
}

std::string RunningAgent::metrics_text() const {
  HttpResponse response = http_get("http://" + metrics_address() + "/metrics");
  if (response.status != 200) {
    throw std::runtime_error("/metrics: " + response.body + "\n" +
                             (process_ ? process_->err() : "the agent is not running"));
  }
  return std::move(response.body);
}

std::optional<double> RunningAgent::await(std::string_view name, const Labels& labels,
                                          std::optional<double> expected) const {
  std::optional<double> seen;
  (void)eventually([&] {
    seen = Scrape(metrics_text(), name).sum(name, labels);
    // Spares the cores for the processes that are being waited for.
    if (seen != expected) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return seen == expected;
  });
  return seen;
}

HttpResponse RunningAgent::api(const std::string& method, const std::string& path,
                               const std::string& body) const {
  std::string token;
  std::ifstream(state_dir() + "/token") >> token;
  return http({.method = method,
               .url = "http://" + control_address_ + path,
               .headers = {"Authorization: Bearer " + token, "Content-Type: application/json"},
               .body = body});
}

Outcome RunningAgent::cli(Arguments arguments) const {
  arguments.insert(arguments.begin(), launch_.program);
  return run(std::move(arguments), {{"POOLWATCH_STATE_DIR", state_dir()}});
}

}  // namespace poolwatch::test
