#include "agent/cli/api_client.h"

#include <fmt/core.h>

#include "agent/cli/locations.h"
#include "agent/http/client.h"
#include "agent/http/url.h"
#include "agent/json.h"
#include "agent/safe_text.h"
#include "agent/state/token.h"

namespace poolwatch::agent {

Result<Address> find_control_address(const Invocation& invocation) {
  if (invocation.has("--address")) return parse_address(invocation.get("--address"));
  const Result<std::string> directory = find_state_dir(invocation);
  if (!directory) return Failed(directory.error());
  const std::string path = *directory + "/" + kEndpointsFile;
  const Result<std::string> text = read_file(path, kMaxBodyBytes);
  if (!text && text.error().kind == Failure::Kind::not_found) {
    return unavailable(fmt::format(
        "no agent is running with the state directory {}; start `poolwatch agent`, or give the "
        "--socket or --state-dir of the one that you mean",
        *directory));
  }
  const Result<Json::Value> endpoints = text.and_then(parse_json_object);
  if (!endpoints) {
    return unavailable(fmt::format("cannot read {}: {}", path, endpoints.error().message));
  }
  return parse_address((*endpoints)["control"].asString());
}

Parameter address_parameter() {
  return {"--address", "HOST:PORT", "The control listener (default: from the state directory)"};
}

namespace {

Result<std::string> find_token(const Invocation& invocation) {
  if (invocation.has("--token-file")) return read_token(invocation.get("--token-file"));
  const Result<std::string> directory = find_state_dir(invocation);
  return directory ? read_token(*directory + "/" + kTokenFile) : directory;
}

Request make_api_request(const Invocation& invocation, std::string path) {
  Request request;
  if (const std::size_t mark = path.find('?'); mark != std::string::npos) {
    request.query = path.substr(mark + 1);
    path.resize(mark);
  }
  const auto narrow = [&](const std::string& flag, std::string_view parameter) {
    if (!invocation.has(flag)) return;
    request.query += fmt::format("{}{}={}", request.query.empty() ? "" : "&", parameter,
                                 percent_encode(invocation.get(flag)));
  };
  constexpr std::string_view kName = "NAME";
  if (const std::size_t at = path.find(kName); at != std::string::npos) {
    path.replace(at, kName.size(), percent_encode(invocation.get("NAME")));
  } else {
    narrow("NAME", "pool");
  }
  narrow("--application", "application");
  narrow("--process-index", "process_index");
  request.path = std::move(path);
  return request;
}

Failure::Kind failure_kind_of_status(int status) {
  switch (status) {
    case 400:
    case 413:
      return Failure::Kind::invalid;
    case 401:
    case 503:
      return Failure::Kind::unavailable;
    case 504:
      return Failure::Kind::unconfirmed;
    default:
      return Failure::Kind::refused;
  }
}

Result<Json::Value> fetch_answer(const Invocation& invocation, Request request) {
  const Result<Address> address = find_control_address(invocation);
  if (!address) return Failed(address.error());
  const Result<std::string> token = find_token(invocation);
  if (!token) return Failed(token.error());
  request.headers["authorization"] = "Bearer " + *token;
  const Result<Response> response = send_request(*address, request);
  if (!response) return Failed(response.error());
  Result<Json::Value> answer = parse_json_object(response->body);
  if (!answer) {
    return unavailable(
        fmt::format("{} answered {} without JSON; is it the agent's control listener?",
                    address->text(), response->status));
  }
  if (response->status == 200) return answer;
  return failed(failure_kind_of_status(response->status), (*answer)["error"].asString());
}

}  // namespace

std::vector<Parameter> with_api_parameters(std::vector<Parameter> parameters) {
  parameters.insert(parameters.end(), {{"--application", "TEXT", "Only in this application"},
                                       {"--process-index", "N", "Only in this process"},
                                       {"--json", "", "Print the API's answer as JSON"},
                                       address_parameter()});
  return with_location_parameters(std::move(parameters));
}

Result<> call_api(const Invocation& invocation, const std::string& method, std::string path,
                  const Json::Value& body, const std::function<void(const Json::Value&)>& show) {
  Request request = make_api_request(invocation, std::move(path));
  request.method = method;
  if (!body.isNull()) {
    request.headers["content-type"] = "application/json";
    request.body = to_text(body);
  }
  const Result<Json::Value> answer = fetch_answer(invocation, std::move(request));
  if (!answer) {
    Json::Value error;
    error["error"] = printable(answer.error().message);
    if (invocation.has("--json")) invocation.out << to_text(error);
    return Failed(answer.error());
  }
  if (invocation.has("--json")) {
    invocation.out << to_text(*answer);
  } else {
    show(*answer);
  }
  if (answer->isMember("warning")) {
    invocation.err << "poolwatch: warning: " << printable((*answer)["warning"].asString()) << '\n';
  }
  return {};
}

}  // namespace poolwatch::agent
