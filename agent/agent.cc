#include "agent/agent.h"

#include <fmt/core.h>

#include "agent/json.h"
#include "agent/log.h"

namespace poolwatch::agent {

Agent::Agent(const AgentOptions& options, const Clock& clock)
    : socket_(options.socket), core_(options.core, clock, socket_) {
  // An agent that was killed has left its own.
  core_.state().remove(kEndpointsFile);
  const Address metrics =
      metrics_
          .emplace(options.metrics_listen,
                   [this](const Request& request) { return core_.handle_metrics(request); })
          .address();
  const Address control =
      control_
          .emplace(options.control_listen,
                   [this](const Request& request) { return core_.handle_control(request); })
          .address();
  if (!control.is_loopback()) {
    log_warning("the control listener is not on loopback, and its token travels unencrypted");
  }
  Json::Value endpoints;
  endpoints["metrics"] = metrics.text();
  endpoints["control"] = control.text();
  core_.state().write(kEndpointsFile, to_text(endpoints));
  log_info(fmt::format(
      "poolwatch {} is ready: metrics http://{}/metrics, control {}, socket {}, state {}",
      POOLWATCH_VERSION, metrics.text(), control.text(), socket_.path(), options.core.state_dir));
  // Last, because only the destructor stops this thread before core_ goes.
  socket_.start(core_.sessions());
}

Agent::~Agent() {
  core_.state().remove(kEndpointsFile);
  core_.stop_inspections();
  // The socket outlasts the listeners, so that a change in flight ends well.
  control_.reset();
  metrics_.reset();
  socket_.stop();
  core_.maintain();
}

}  // namespace poolwatch::agent
