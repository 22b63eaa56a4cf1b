#pragma once

#include <json/value.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/cli/command.h"

namespace poolwatch::agent {

/// Adds the flags of every subcommand that calls the agent.
std::vector<Parameter> with_api_parameters(std::vector<Parameter> parameters);

/// Asks for a table whose last column is NOTES. The kubectl plugin joins those of many pods.
inline Parameter tsv_parameter() {
  return {"--tsv", "", "Print one table, with tabs between cells"};
}

/// Calls the agent, narrowed by --application and --process-index; NAME goes where `path` has it,
/// or else in the query. With --json it prints the answer, an error too; else `show` gets it.
std::optional<Failure> call_api(const Invocation& invocation, const std::string& method,
                                std::string path, const Json::Value& body,
                                const std::function<void(const Json::Value&)>& show);

}  // namespace poolwatch::agent
