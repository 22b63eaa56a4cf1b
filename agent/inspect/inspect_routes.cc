#include "agent/inspect/inspect_routes.h"

#include <fmt/core.h>

#include "agent/http/url.h"
#include "agent/inspect/flame_graph.h"
#include "agent/inspect/inspection_json.h"
#include "agent/json.h"
#include "proto/duration_text.h"
#include "proto/limits.h"

namespace poolwatch::agent {
namespace {

std::string parameter_or(const ApiCall& call, const std::string& name, const char* otherwise) {
  const auto found = call.parameters.find(name);
  return found == call.parameters.end() ? otherwise : found->second;
}

Result<Json::Value> get_stacks(Inspections& inspections, const ApiCall& call) {
  wire::Inspect what;
  if (call.parameters.contains("n")) {
    const std::string& text = call.parameters.at("n");
    what.set_most_threads(parse_number(text).value_or(0));
    if (what.most_threads() == 0) {
      return invalid(fmt::format("n must be a whole number above 0, not \"{}\"", text));
    }
  }
  const std::string order_name = parameter_or(call, "order", "oldest");
  if (order_name != "oldest" && order_name != "busiest") {
    return invalid(fmt::format("order must be oldest or busiest, not \"{}\"", order_name));
  }
  what.set_busiest(order_name == "busiest");
  const StackOrder order = what.busiest()            ? StackOrder::busiest
                           : call.parameters.empty() ? StackOrder::commonest
                                                     : StackOrder::oldest;
  const auto processes = inspections.run(call.selector, what);
  if (!processes) return Failed(processes.error());
  return stacks_json(*processes, order);
}

Result<Response> get_profile(Inspections& inspections, const ApiCall& call) {
  const Result<std::uint32_t> milliseconds =
      parse_profile_seconds(parameter_or(call, "seconds", kDefaultProfileSeconds));
  if (!milliseconds) return Failed(milliseconds.error());
  const std::string format = parameter_or(call, "format", "svg");
  if (format != "svg" && format != "folded" && format != "json") {
    return invalid(fmt::format("format must be svg, folded or json, not \"{}\"", format));
  }
  wire::Inspect what;
  what.set_profile_milliseconds(*milliseconds);
  const auto processes = inspections.run(call.selector, what);
  if (!processes) return Failed(processes.error());
  const Json::Value profile = profile_json(*processes);
  if (format == "json") return Response{200, "application/json", to_text(profile), {}};
  if (format == "svg") return Response{200, "image/svg+xml", flame_graph(profile), {}};
  return Response{200, "text/plain; charset=utf-8", folded_stacks(profile), {}};
}

}  // namespace

Result<std::uint32_t> parse_profile_seconds(const std::string& text) {
  std::optional<Duration> time = contract::parse_duration(text);
  if (!time && text.find_first_not_of("0123456789.") == std::string::npos) {
    time = contract::parse_duration(text + "s");
  }
  if (!time || *time < std::chrono::milliseconds(100) || *time > contract::kLongestProfile) {
    return invalid(fmt::format("seconds must be from 0.1 to {}, not \"{}\"",
                               contract::kLongestProfile.count(), text));
  }
  return static_cast<std::uint32_t>(*time / std::chrono::milliseconds(1));
}

void add_inspect_routes(Api& api, Inspections& inspections) {
  api.add({.method = "GET",
           .pattern = "/api/v1/pools/NAME/stacks",
           .handler = [&](const ApiCall& call) { return get_stacks(inspections, call); },
           .parameters = {"n", "order"}});
  api.add({.method = "GET",
           .pattern = "/api/v1/pools/NAME/profile",
           .handler = {},
           .parameters = {"seconds", "format"},
           .responder = [&](const ApiCall& call) { return get_profile(inspections, call); }});
}

}  // namespace poolwatch::agent
