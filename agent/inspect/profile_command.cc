#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <sstream>

#include "agent/cli/api_client.h"
#include "agent/inspect/flame_graph.h"
#include "agent/inspect/inspect_routes.h"
#include "agent/log.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

/// In the working directory, whatever the pool's name holds.
std::string default_graph_path(std::string pool) {
  for (char& letter : pool) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x80 && std::isalnum(code) == 0 && letter != '_') letter = '-';
  }
  return "profile-" + printable(pool) + ".svg";
}

Failed cannot_write(const std::string& path) {
  return refused(fmt::format("cannot write {}: {}; choose another with --output or --folded", path,
                             error_text()));
}

/// Before the wait rather than after it. It leaves the file as it was.
Result<> check_writable(const std::string& path) {
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path));
  if (!std::ofstream(path, std::ios::app)) return cannot_write(path);
  if (!existed) std::filesystem::remove(path);
  return {};
}

Result<> write_result(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) return cannot_write(path);
  return {};
}

template <typename T>
void show_progress(const std::future<T>& work, double seconds, std::ostream& err) {
  constexpr std::size_t kBarWidth = 30;
  const bool redraws = ::isatty(STDERR_FILENO) != 0;
  const auto began = std::chrono::steady_clock::now();
  std::string shown;
  while (work.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    const double passed = std::min(to_seconds(std::chrono::steady_clock::now() - began), seconds);
    std::string text =
        passed < seconds ? fmt::format("Sampling: {} of {:g} s", static_cast<int>(passed), seconds)
                         : "Looking up names";
    if (redraws) {
      const std::string bar(static_cast<std::size_t>(passed / seconds * kBarWidth), '#');
      text = fmt::format("\r[{:.<{}}] {}\033[K", bar, kBarWidth, text);
    }
    if (text != shown) err << text << (redraws ? "" : "\n") << std::flush;
    shown = text;
  }
  if (redraws && !shown.empty()) err << "\r\033[K" << std::flush;
}

void print_profile_summary(const Json::Value& profile, std::ostream& out) {
  double total = 0;
  double running = 0;
  for (const Json::Value& stack : profile["stacks"]) {
    total += stack["thread_seconds"].asDouble();
    if (stack["state"] == "running") running += stack["thread_seconds"].asDouble();
  }
  const double seconds = profile["seconds"].asDouble();
  out << printable(profile["pool"].asString())
      << (total > 0 ? fmt::format(": {:.1f} threads busy on average over {:.1f} s, running for "
                                  "{:.0f}% of that time\n",
                                  total / seconds, seconds, 100 * running / total)
                    : fmt::format(": no thread was seen in a task in {:.1f} s\n", seconds));
  std::map<std::string, double> unseen;
  for (const Json::Value& stack : profile["stacks"]) {
    if (stack.isMember("note"))
      unseen[stack["note"].asString()] += stack["thread_seconds"].asDouble();
  }
  for (const auto& [note, time] : unseen) {
    out << printable(fmt::format("note: {:.1f}% of the time: {}", 100 * time / total, note))
        << '\n';
  }
  for (const Json::Value& process : profile["processes"]) {
    const std::string which = "process " + process["process_index"].asString();
    if (process.isMember("error")) {
      out << printable("note: " + which + " is left out: " + process["error"].asString()) << '\n';
    }
    for (const Json::Value& note : process["notes"]) {
      out << printable("note: " + which + ": " + note.asString()) << '\n';
    }
  }
}

Result<> run_profile(const Invocation& invocation) {
  const Result<std::uint32_t> milliseconds = parse_profile_seconds(
      invocation.has("--seconds") ? invocation.get("--seconds") : kDefaultProfileSeconds);
  if (!milliseconds) return Failed(milliseconds.error());
  const bool writes_files = !invocation.has("--json");
  if (!writes_files && (invocation.has("--output") || invocation.has("--folded"))) {
    return invalid(
        "--json prints the profile and writes no files; leave out --output and --folded");
  }
  const std::string graph_path = invocation.has("--output")
                                     ? invocation.get("--output")
                                     : default_graph_path(invocation.get("NAME"));
  // "-" is standard output, which then carries nothing else and needs no writable directory.
  std::map<std::string, std::string (*)(const Json::Value&)> outputs;
  if (invocation.has("--folded")) {
    outputs[invocation.get("--folded")] = folded_stacks;
  } else if (writes_files && graph_path != "-") {
    outputs[std::filesystem::path(graph_path).replace_extension(".folded")] = folded_stacks;
  }
  if (writes_files && (invocation.has("--output") || !outputs.contains("-")) &&
      !outputs.emplace(graph_path, flame_graph).second) {
    return invalid("the flame graph and the folded stacks cannot both go to " + graph_path);
  }
  for (const auto& [path, render] : outputs) {
    if (path == "-") continue;
    if (Result<> writable = check_writable(path); !writable) return writable;
  }

  // What the call prints waits, so that it does not land in the progress bar.
  std::ostringstream printed;
  Json::Value profile;
  auto call = std::async(std::launch::async, [&] {
    return call_api(
        {invocation.values, printed, printed}, "GET",
        fmt::format("/api/v1/pools/NAME/profile?format=json&seconds={}ms", *milliseconds), {},
        [&](const Json::Value& answer) { profile = answer; });
  });
  show_progress(call, *milliseconds / 1000.0, invocation.err);
  Result<> taken = call.get();
  invocation.out << printed.str();
  if (!taken || !writes_files) return taken;

  std::ostream& report = outputs.contains("-") ? invocation.err : invocation.out;
  print_profile_summary(profile, report);
  for (const auto& [path, render] : outputs) {
    if (path == "-") {
      invocation.out << render(profile);
    } else if (Result<> written = write_result(path, render(profile)); !written) {
      return written;
    } else {
      report << "Wrote " << printable(path) << '\n';
    }
  }
  return {};
}

}  // namespace

Command profile_command() {
  return {"profile", "Sample a pool's busy threads into a flame graph",
          "It is a wall-clock profile: time blocked in a task counts as much as time on a CPU.",
          with_api_parameters(
              {{.name = "NAME", .value_name = "NAME", .help = "The pool", .required = true},
               {"--seconds", "N", "How long to sample, up to 60 (default: 10)"},
               {"--output", "FILE", "The SVG (default: profile-NAME.svg); - prints it"},
               {"--folded", "FILE", "The folded stacks (default: beside the SVG); - prints them"}}),
          run_profile};
}

}  // namespace poolwatch::agent
