#pragma once

#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "agent/result.h"

namespace poolwatch::agent {

/// One flag or positional argument of a subcommand.
struct Parameter {
  /// "--max", or "NAME" for a positional argument.
  std::string name;
  /// What help calls the value. Empty for a switch.
  std::string value_name;
  std::string help;
  std::string environment = {};
  bool required = false;
};

/// One run of a subcommand.
struct Invocation {
  /// The parameters that were given, by name.
  std::map<std::string, std::string> values;
  std::ostream& out;
  std::ostream& err;

  bool has(const std::string& name) const { return values.contains(name); }
  std::string get(const std::string& name) const { return has(name) ? values.at(name) : ""; }
};

/// A subcommand, described without CLI11, whose header is slow to compile.
struct Command {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<Parameter> parameters;
  /// A failure is printed, and its kind decides the exit code.
  std::function<Result<>(const Invocation&)> run;
};

Command agent_command();
Command pools_command();
Command stacks_command();
Command profile_command();
Command top_command();
Command console_command();
Command resize_command();
Command reset_command();
Command breakers_command();
Command breaker_command();
Command changes_command();
Command advise_command();
Command autotune_command();
Command plan_command();
Command check_command();
Command presets_command();
Command preset_command();
Command degrade_command();
Command schedules_command();
Command forecast_command();

}  // namespace poolwatch::agent
