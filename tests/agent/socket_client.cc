#include "tests/agent/socket_client.h"

#include <sys/socket.h>

#include <sstream>

#include "agent/cli/command_line.h"
#include "agent/http/client.h"
#include "proto/framing.h"
#include "proto/socket_path.h"
#include "tests/agent/core_rig.h"
#include "tests/support/eventually.h"

namespace poolwatch::agent {

contract::UniqueFd connect_unix(const std::string& path) {
  contract::UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = contract::socket_address(path).value();
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    socket.reset();
  }
  return socket;
}

bool send_bytes(const contract::UniqueFd& socket, const std::string& bytes) {
  return ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

SocketClient::SocketClient(const std::string& path, FakeProcess process)
    : socket_(connect_unix(path)), process_(std::move(process)) {
  send_bytes(socket_, process_.greeting());
  thread_ = std::thread([this] { answer_until_closed(); });
}

SocketClient::~SocketClient() {
  ::shutdown(socket_.get(), SHUT_RDWR);
  thread_.join();
}

FakeProcess SocketClient::state() const {
  const std::scoped_lock lock(mutex_);
  return process_;
}

void SocketClient::report(const std::string& pool,
                          const std::function<void(wire::PoolReport&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(process_.pools.at(pool));
  send_bytes(socket_, process_.report(pool));
}

void SocketClient::answer_until_closed() {
  contract::FrameReader frames;
  std::string buffer(4096, '\0');
  for (ssize_t count = 0; (count = ::read(socket_.get(), buffer.data(), buffer.size())) > 0;) {
    frames.feed(std::string_view(buffer).substr(0, count));
    while (const auto frame = frames.next()) {
      wire::AgentMessage message;
      ASSERT_TRUE(message.ParseFromString(std::string(*frame)));
      const std::scoped_lock lock(mutex_);
      send_bytes(socket_, process_.receive(message));
    }
  }
}

AgentRig::AgentRig() {
  options.socket = root / "run/agent.sock";
  options.metrics_listen.port = options.control_listen.port = 0;
  options.core.state_dir = root / "run/state";
  options.core.confirm_timeout = 30s;
  agent.emplace(options, clock);
}

Address AgentRig::endpoint(const char* name) const {
  return *parse_address(json(file_text(root / "run/state/endpoints.json"))[name].asString());
}

std::string AgentRig::scrape() const {
  return send_request(endpoint("metrics"), {"GET", "/metrics", "", {}, ""})->body;
}

bool AgentRig::await_metric(const std::string& series, double value) const {
  return test::eventually([&] { return series_value(scrape(), series) == value; });
}

AgentRig::Exit AgentRig::poolwatch(std::vector<std::string> arguments) const {
  // An explicit --state-dir too, in case the environment has one.
  arguments.insert(arguments.end(),
                   {"--socket", options.socket, "--state-dir", options.core.state_dir});
  std::ostringstream out;
  std::ostringstream err;
  const int code = run_command_line(std::move(arguments), out, err);
  return {code, out.str(), err.str()};
}

}  // namespace poolwatch::agent
