#include "tests/agent/core_rig.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "agent/json.h"

namespace poolwatch::agent {

Json::Value json(std::string_view object) { return *parse_json_object(object); }

std::string file_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void write_text(const std::string& path, const std::string& text) { std::ofstream(path) << text; }

testing::AssertionResult holds(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.contains(part)) << "the text is: " << text;
}

std::optional<double> series_value(const std::string& scrape, const std::string& series) {
  const std::size_t at = scrape.find("\n" + series + " ");
  if (at == std::string::npos) return std::nullopt;
  return std::stod(scrape.substr(at + series.size() + 2, 40));
}

CoreRig::CoreRig() {
  options.state_dir = root / "state";
  // Answers come before the wait begins, so this is only ever spent on a frozen client.
  options.confirm_timeout = 20ms;
  restart();
}

void CoreRig::restart() {
  for (Client& client : clients_) client.link = 0;
  core.emplace(options, clock, *this);
}

void CoreRig::advance(std::chrono::milliseconds time) {
  clock.monotonic += time;
  clock.wall += time;
  core->sessions().on_tick();
  core->maintain();
}

CoreRig::Client* CoreRig::client_on(LinkId link) {
  const auto found = std::ranges::find(clients_, link, &Client::link);
  return found == clients_.end() ? nullptr : &*found;
}

void CoreRig::send(LinkId link, const wire::AgentMessage& message) {
  Client* client = client_on(link);
  if (client == nullptr) return;
  if (const auto interruption = std::exchange(client->interruption, nullptr)) interruption();
  if (client->unread) {
    client->unread->push_back(message);
  } else if (const std::string answer = client->receive(message); !answer.empty()) {
    say(*client, answer);
  }
}

void CoreRig::close(LinkId link) {
  if (Client* client = client_on(link)) client->link = 0;
  core->sessions().on_close(link);
}

CoreRig::Client& CoreRig::make_client(const std::string& application,
                                      const std::vector<std::string>& pools) {
  // Like a real process id, it is not text.
  return clients_.emplace_back(application, fmt::format("\xff{}", clients_.size()), pools);
}

CoreRig::Client& CoreRig::join(const std::string& application,
                               const std::vector<std::string>& pools) {
  Client& client = make_client(application, pools);
  connect(client);
  return client;
}

void CoreRig::open(Client& client) {
  client.link = ++last_link_;
  core->sessions().on_open(client.link);
}

void CoreRig::connect(Client& client) {
  open(client);
  // Like a real client, it writes its whole greeting before it reads.
  client.unread.emplace();
  say(client, client.greeting());
  thaw(client);
}

void CoreRig::say(const Client& client, const std::string& bytes) {
  core->sessions().on_bytes(client.link, bytes);
}

void CoreRig::thaw(Client& client) {
  const auto unread = std::exchange(client.unread, std::nullopt);
  for (const wire::AgentMessage& message : *unread) {
    const wire::Command& command = message.command();
    if (command.has_obey_until() && from_wire(command.obey_until()) < clock.now()) continue;
    say(client, client.receive(message));
  }
}

Request CoreRig::authorized(const std::string& method, const std::string& target) const {
  Request request;
  request.method = method;
  const std::size_t question = target.find('?');
  request.path = "/api/v1/" + target.substr(0, question);
  if (question != std::string::npos) request.query = target.substr(question + 1);
  const Result<std::string> token =
      read_token(options.token_file.empty() ? options.state_dir + "/token" : options.token_file);
  if (token) request.headers["authorization"] = "Bearer " + *token;
  return request;
}

Answer CoreRig::call(const Request& request) {
  const Response response = core->handle_control(request);
  return {response.status, json(response.body)};
}

Answer CoreRig::patch(const std::string& body, const std::string& target) {
  Request request = authorized("PATCH", "pools/" + target);
  request.body = body;
  return call(request);
}

Answer CoreRig::reset(const std::string& target) {
  return call(authorized("DELETE", "pools/" + target));
}

std::string body_of(const Response& response) {
  std::string body = response.body;
  if (response.stream) response.stream([&body](std::string_view piece) { body += piece; });
  return body;
}

std::string CoreRig::scrape() {
  Request request;
  request.method = "GET";
  request.path = "/metrics";
  return body_of(core->handle_metrics(request));
}

std::optional<double> CoreRig::settle_metric(const std::string& name, int index) {
  return metric(fmt::format(
      R"(threadpool_{}{{application="shop",pool="settle",process_index="{}"}})", name, index));
}

}  // namespace poolwatch::agent
