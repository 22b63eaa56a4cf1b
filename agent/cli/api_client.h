#pragma once

#include <json/value.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/cli/command.h"
#include "agent/http/address.h"

namespace poolwatch::agent {

/// --address, or else the one in the state directory.
Result<Address> find_control_address(const Invocation& invocation);
Parameter address_parameter();

/// Adds the flags of every subcommand that calls the agent.
std::vector<Parameter> with_api_parameters(std::vector<Parameter> parameters);

/// Asks for a table whose last column is NOTES. The kubectl plugin joins those of many pods.
inline Parameter tsv_parameter() {
  return {"--tsv", "", "Print one table, with tabs between cells"};
}

/// Calls the agent, narrowed by --application and --process-index; NAME goes where `path` has it,
/// or else in the query. With --json it prints the answer, an error too; else `show` gets it.
Result<> call_api(const Invocation& invocation, const std::string& method, std::string path,
                  const Json::Value& body, const std::function<void(const Json::Value&)>& show);

}  // namespace poolwatch::agent
