#pragma once

#include <optional>
#include <string>

#include "tests/support/child_process.h"
#include "tests/support/http.h"
#include "tests/support/reserved_port.h"
#include "tests/support/scrape.h"
#include "tests/support/temp_dir.h"

namespace poolwatch::test {

struct AgentLaunch {
  /// Besides those for its socket, state directory and ports.
  Arguments flags = {};
  std::string program = built("poolwatch");
  /// Otherwise it waits for start().
  bool at_once = true;
  Environment environment = {};
  /// A command that runs the agent in its own place, such as prlimit.
  Arguments wrapper = {};
};

/// The real agent, in a directory of its own and on loopback. It keeps its socket, state and
/// metrics address when it is started again.
class RunningAgent {
 public:
  explicit RunningAgent(AgentLaunch launch = {});

  /// Returns when it is ready.
  void start();
  /// Ends it with the signal.
  Outcome stop(int signal_number);
  /// kill -9, and start().
  void crash_and_restart();
  ChildProcess& process() { return process_.value(); }

  std::string socket() const { return directory_ / "agent.sock"; }
  std::string state_dir() const { return directory_ / "state"; }
  const std::string& control_address() const { return control_address_; }
  const std::string& metrics_address() const { return metrics_port_.address(); }
  /// What makes a process report to this agent.
  Environment client_environment(const std::string& application) const;

  std::string metrics_text() const;
  Scrape scrape() const { return Scrape(metrics_text()); }
  /// Waits for Scrape::sum() to be `expected`, and returns the last one that it saw.
  std::optional<double> await(std::string_view name, const Labels& labels,
                              std::optional<double> expected) const;

  /// A request to the control API, with the token.
  HttpResponse api(const std::string& method, const std::string& path,
                   const std::string& body = {}) const;
  /// Runs `poolwatch ARGUMENTS` against this agent.
  Outcome cli(Arguments arguments) const;

 private:
  AgentLaunch launch_;
  TempDir directory_;
  ReservedPort metrics_port_;
  std::string control_address_;
  std::optional<ChildProcess> process_;
};

}  // namespace poolwatch::test
