// HTTP requests, with a line of "--" between them: the front that stands before civetweb, and then
// the routes of both listeners. A request without an Authorization header is given the right one.
// After a leading "*", the input is instead sent again and again as one request.
#include "agent/http/arrival.h"
#include "agent/http/url.h"
#include "agent/json.h"
#include "tests/fuzz/agent_rig.h"
#include "tests/fuzz/answers.h"
#include "tests/fuzz/fuzz.h"

namespace poolwatch::fuzz {
namespace {

constexpr int kMostRequests = 8;

void check_arrival(std::string_view bytes) {
  using State = agent::Arrival::State;
  const agent::Arrival arrival = agent::examine_request(bytes);
  const bool has_head = bytes.contains("\n\n") || bytes.contains("\n\r\n");
  require(has_head || arrival.state == State::partial || arrival.state == State::refused,
          "a request is not passed on before its head has ended");
  require(arrival.refusal.starts_with("HTTP/1.1 4") == (arrival.state == State::refused),
          "a refusal is an answer", arrival.refusal);
}

/// An input is too small to reach the limits by itself.
void check_flood_ends(std::string_view request) {
  std::string flood(request);
  while (flood.size() <= agent::kMaxHeadBytes + 2 * agent::kMaxBodyBytes) flood += flood;
  require(agent::examine_request(flood).state != agent::Arrival::State::partial,
          "what waits for its end is bounded");
}

/// civetweb's part, without its strictness.
agent::Request request_in(std::string_view bytes) {
  const auto take_line = [&bytes] {
    const std::string_view line = take_until(bytes, "\n");
    return line.substr(0, line.find('\r'));
  };
  agent::Request request;
  std::string_view line = take_line();
  request.method = take_until(line, " ");
  std::string_view target = take_until(line, " ");
  request.path = take_until(target, "?");
  request.query = target;
  while (!(line = take_line()).empty()) {
    const std::string name = agent::lower_case(std::string(take_until(line, ": ")));
    request.headers[name] = line;
  }
  request.body = bytes;
  return request;
}

}  // namespace

void fuzz_http(std::string_view input) {
  if (input.starts_with('*')) return input.size() > 1 ? check_flood_ends(input.substr(1)) : void();
  AgentRig rig(kBusyPolicy);
  rig.start();
  const agent::FakeProcess& shop = rig.join_shop();
  const auto in_effect = [&shop] {
    return shop.pools.at("settle").configuration().SerializeAsString() +
           shop.breakers.at("bank").configuration().SerializeAsString();
  };
  bool changed = false;
  for (int requests = 0; !input.empty() && requests < kMostRequests; ++requests) {
    const std::string_view bytes = take_until(input, "\n--\n");
    check_arrival(bytes);
    const agent::Request request = request_in(bytes);
    if (!request.path.starts_with("/api/")) {
      const agent::Response page = rig.core().handle_metrics(request);
      if (page.stream) page.stream([](std::string_view) {});
    }
    const std::string before = in_effect();
    const agent::Response response = rig.call(request);
    require(response.status != 200 || !request.path.starts_with("/api/") ||
                !request.headers.contains("authorization"),
            "no token is guessed");
    const bool changes = response.status == 200 && request.method != "GET" &&
                         request.path.starts_with("/api/") &&
                         (*agent::parse_json_object(response.body))["dry_run"] != true;
    require(changes || in_effect() == before, "only a granted change moves a pool", response.body);
    changed |= changes;
  }
  if (!changed) return;
  rig.tick();
  rig.look_at_everything();
  rig.check_restart();
}

}  // namespace poolwatch::fuzz
