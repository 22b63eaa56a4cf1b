#include "agent/cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "agent/cli/command.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

constexpr const char* kExitCodesHelp = R"(Exit codes:
  0  done
  1  refused: no such pool or breaker, past the pool's bounds, or the agent cannot start
  2  the command line or a value is wrong
  3  the agent cannot be reached, or does not accept the token
  4  a pool did not confirm the change, so it was withdrawn)";

int exit_code(Failure::Kind kind) {
  switch (kind) {
    case Failure::Kind::invalid:
      return 2;
    case Failure::Kind::unavailable:
      return 3;
    case Failure::Kind::unconfirmed:
      return 4;
    case Failure::Kind::not_found:
    case Failure::Kind::refused:
      break;
  }
  return 1;
}

void declare_command(const Command& command, CLI::App& program) {
  CLI::App& app = *program.add_subcommand(command.name, command.summary);
  app.footer(command.footer);
  for (const Parameter& parameter : command.parameters) {
    if (parameter.value_name.empty()) {
      app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
      continue;
    }
    app.add_option(parameter.name)
        ->description(parameter.help)
        ->type_name(parameter.name.starts_with('-') ? parameter.value_name : "")
        ->envname(parameter.environment)
        ->required(parameter.required);
  }
}

Result<> run_command(const Command& command, const CLI::App& app, std::ostream& out,
                     std::ostream& err) {
  Invocation invocation{{}, out, err};
  for (const Parameter& parameter : command.parameters) {
    const CLI::results_t& given = app.get_option(parameter.name)->results();
    if (!given.empty()) invocation.values[parameter.name] = given.back();
  }
  try {
    return command.run(invocation);
  } catch (const std::exception& error) {
    return refused(error.what());
  }
}

}  // namespace

int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& err) {
  const std::vector<Command> commands = {
      agent_command(),     pools_command(),    top_command(),      console_command(),
      resize_command(),    reset_command(),    breakers_command(), breaker_command(),
      changes_command(),   presets_command(),  preset_command(),   degrade_command(),
      schedules_command(), forecast_command(), advise_command(),   autotune_command(),
      stacks_command(),    profile_command(),  plan_command(),     check_command()};
  CLI::App program("See and resize the thread pools of a C++ service while it runs.", "poolwatch");
  program.set_version_flag("--version", "poolwatch " POOLWATCH_VERSION);
  program.require_subcommand(0, 1);
  for (const Command& command : commands) declare_command(command, program);
  program.footer(kExitCodesHelp);

  Result<> outcome;
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    program.parse(arguments);
    const auto chosen = std::ranges::find_if(
        commands, [&](const Command& command) { return program.got_subcommand(command.name); });
    if (chosen == commands.end()) {
      err << program.help();
      return exit_code(Failure::Kind::invalid);
    }
    outcome = run_command(*chosen, *program.get_subcommand(chosen->name), out, err);
  } catch (const CLI::Success& help_or_version) {
    return program.exit(help_or_version, out, err);
  } catch (const CLI::ParseError& error) {
    outcome = invalid(std::string(error.what()) + "; see --help");
  }
  if (outcome && !out.flush()) outcome = refused("cannot write to standard output");
  if (outcome) return 0;
  err << "poolwatch: " << printable(outcome.error().message) << '\n';
  return exit_code(outcome.error().kind);
}

}  // namespace poolwatch::agent
