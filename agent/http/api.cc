#include "agent/http/api.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/http/url.h"
#include "agent/json.h"
#include "agent/log.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

Response json_response(int status, const Json::Value& body) {
  return {status, "application/json", to_text(body), {}};
}

Response error_response(int status, std::string_view message) {
  Json::Value body;
  body["error"] = printable(message);
  return json_response(status, body);
}

Response error_response(const Failure& failure) {
  switch (failure.kind) {
    case Failure::Kind::invalid:
      return error_response(400, failure.message);
    case Failure::Kind::not_found:
      return error_response(404, failure.message);
    case Failure::Kind::refused:
      return error_response(409, failure.message);
    case Failure::Kind::unconfirmed:
      return error_response(504, failure.message);
    case Failure::Kind::unavailable:
      break;
  }
  return error_response(503, failure.message);
}

/// Nothing if the path does not fit the pattern.
std::optional<Selector> match_path(std::string_view pattern, std::string_view path) {
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const std::vector<std::string_view> given = split(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  Selector selector;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == "NAME") {
      selector.pool = printable(percent_decode(given[i], /*in_query=*/false));
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return selector;
}

/// A misspelt parameter is an error: to ignore it would widen a change to every process.
Result<Selector> narrow_by_query(Selector selector, std::string_view query, const Route& route,
                                 std::map<std::string, std::string>& parameters) {
  selector.subject = route.subject.value_or(Subject::pool);
  selector.any_subject = !route.subject;
  for (const std::string_view parameter : split(query, '&')) {
    if (parameter.empty()) continue;
    const std::string_view name = parameter.substr(0, parameter.find('='));
    const std::string value = printable(percent_decode(
        parameter.substr(std::min(name.size() + 1, parameter.size())), /*in_query=*/true));
    if (name == "application" && !selector.application) {
      selector.application = value;
    } else if (name == noun(selector.subject) && !selector.pool) {
      selector.pool = value;
      selector.any_subject = false;
    } else if (name == noun(Subject::breaker) && selector.any_subject && !selector.pool) {
      selector.pool = value;
      selector.subject = Subject::breaker;
      selector.any_subject = false;
    } else if (name == "process_index" && !selector.process_index) {
      selector.process_index = parse_number(value);
      if (!selector.process_index) {
        return invalid(fmt::format("process_index must be a whole number, not \"{}\"", value));
      }
    } else if (!std::ranges::contains(route.parameters, name) ||
               !parameters.emplace(name, value).second) {
      std::string known;
      for (const std::string& one : route.parameters) known += one + ", ";
      return invalid(fmt::format(
          "the query parameter \"{}\" is unknown or repeated; use {}application and process_index",
          name, known));
    }
  }
  return selector;
}

}  // namespace

std::string bearer_token(const Request& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string value = request.header("authorization");
  const std::size_t start = value.find_first_not_of(' ', kScheme.size());
  if (!lower_case(value).starts_with(kScheme) || start == std::string::npos) return "";
  return value.substr(start);
}

Api::Api(const Token& token, Health& health) : token_(token), health_(health) {
  add({"GET", "/api/v1/routes", [this](const ApiCall&) -> Result<Json::Value> {
         Json::Value body;
         for (const Route& route : routes_)
           body["routes"].append(route.method + ' ' + route.pattern);
         return body;
       }});
}

Response Api::handle(const Request& request) const {
  Response response;
  try {
    response = guard_and_route(request);
  } catch (const std::exception& error) {
    log_warning(fmt::format("{} {} failed: {}", request.method, request.path, error.what()));
    response = error_response(500, "the agent failed; see its log");
  }
  health_.count_api_request(response.status);
  return response;
}

Response Api::guard_and_route(const Request& request) const {
  if (!request.path.starts_with("/api/")) {
    return error_response(404, "this is the control listener, which serves / and /api/v1/");
  }
  if (!token_.usable()) {
    return error_response(503, "the agent has no usable token, so control is shut; see its log");
  }
  if (!token_.matches(bearer_token(request))) {
    Response response = error_response(
        401, "the token is missing or wrong; send the agent's as \"Authorization: Bearer TOKEN\"");
    response.headers["WWW-Authenticate"] = "Bearer";
    return response;
  }
  if (request.body_too_large) {
    return error_response(413,
                          fmt::format("the body is above the limit of {} bytes", kMaxBodyBytes));
  }
  return route(request);
}

Response Api::route(const Request& request) const {
  std::string allowed;
  for (const Route& route : routes_) {
    const std::optional<Selector> named = match_path(route.pattern, request.path);
    if (!named) continue;
    if (route.method != request.method) {
      allowed.append(allowed.empty() ? "" : ", ").append(route.method);
      continue;
    }
    std::map<std::string, std::string> parameters;
    const Result<Selector> selector = narrow_by_query(*named, request.query, route, parameters);
    if (!selector) return error_response(selector.error());
    const ApiCall call{*selector, request, std::move(parameters)};
    if (route.responder) {
      Result<Response> response = route.responder(call);
      return response ? std::move(*response) : error_response(response.error());
    }
    const Result<Json::Value> body = route.handler(call);
    return body ? json_response(200, *body) : error_response(body.error());
  }
  if (allowed.empty()) {
    return error_response(
        404,
        fmt::format("there is no route {}; a slash in a pool's name is written %2F", request.path));
  }
  Response response = error_response(405, fmt::format("{} takes only {}", request.path, allowed));
  response.headers["Allow"] = allowed;
  return response;
}

}  // namespace poolwatch::agent
