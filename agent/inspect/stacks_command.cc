#include <fmt/core.h>

#include "agent/cli/api_client.h"
#include "agent/cli/table.h"
#include "agent/http/url.h"
#include "agent/inspect/inspection_json.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

constexpr Json::ArrayIndex kMostTasksShown = 5;

std::string counted_noun(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class StacksPrinter {
 public:
  explicit StacksPrinter(std::ostream& out) : out_(out) {}

  void print_process(const Json::Value& process) {
    const std::string title =
        fmt::format("{} ({} process {})", process["pool"].asString(),
                    process["application"].asString(), process["process_index"].asString());
    if (process.isMember("error")) return line(title + ": " + process["error"].asString());
    std::uint64_t shown = 0;
    for (const Json::Value& group : process["groups"]) shown += group["count"].asUInt64();
    const std::uint64_t busy = process["busy_threads"].asUInt64();
    line(title + ": " + counted_noun(busy, "busy thread") +
         (shown < busy ? fmt::format(", {} shown", shown) : ""));
    for (const Json::Value& group : process["groups"]) {
      print_group(counted_noun(group["count"].asUInt64(), "thread"), group);
    }
    for (const Json::Value& group : process["stuck"]) {
      print_group(fmt::format("Kept {} ago: {}", seconds_cell(group["captured_seconds_ago"]),
                              counted_noun(group["count"].asUInt64(), "stuck task")),
                  group);
    }
    if (!build_ids_.empty() || process.isMember("notes")) line("");
    for (const auto& [module, id] : std::exchange(build_ids_, {})) {
      line(fmt::format("{} has build id {}", module, id));
    }
    for (const Json::Value& note : process["notes"]) line("note: " + note.asString());
  }

 private:
  void line(const std::string& text) { out_ << printable(text) << '\n'; }

  void print_group(const std::string& who, const Json::Value& group) {
    const Json::Value& frames = group["frames"];
    const std::string note = group["note"].asString();
    const std::string state = group["state"].asString();
    line("");
    const bool note_says_state = frames.empty() && note.starts_with(state);
    line(who + ", " + (note_says_state ? note : state));
    const Json::ArrayIndex shown = std::min(group["tasks"].size(), kMostTasksShown);
    for (Json::ArrayIndex i = 0; i < shown; ++i) print_task(group["tasks"][i]);
    if (const std::uint64_t count = group["count"].asUInt64(); count > shown) {
      line(fmt::format("  and {} more", count - shown));
    }
    for (Json::ArrayIndex i = 0; i < frames.size(); ++i) {
      // What lies outside a task is the same for every worker.
      if (i > 0 && frames[i]["function"] == "poolwatch::internal::Worker::work()") break;
      print_frame(i, frames[i]);
    }
    if (!note.empty() && !note_says_state) line("    (" + note + ")");
  }

  void print_task(const Json::Value& task) {
    std::string text = fmt::format("  thread {}, {} into its task", task["thread_id"].asString(),
                                   seconds_cell(task["age_seconds"]));
    if (task.isMember("cpu_share")) {
      text += fmt::format(", {:.0f}% of a CPU", 100 * task["cpu_share"].asDouble());
    }
    line(text + (task.isMember("tag") ? ", tag " + task["tag"].asString() : ""));
  }

  void print_frame(Json::ArrayIndex number, const Json::Value& frame) {
    std::string text = fmt::format("    #{:<3}{}", number, frame_label(frame));
    if (frame.isMember("file")) text += "  at " + frame["file"].asString();
    if (frame.isMember("line")) text += ":" + frame["line"].asString();
    if (frame.isMember("inlined")) text += " (inlined)";
    line(text);
    if (!frame.isMember("function") && frame.isMember("build_id")) {
      build_ids_[frame["module"].asString()] = frame["build_id"].asString();
    }
  }

  std::ostream& out_;
  /// Of the modules with frames that have no name.
  std::map<std::string, std::string> build_ids_;
};

Result<> run_stacks(const Invocation& invocation) {
  std::string path = "/api/v1/pools/NAME/stacks?";
  if (invocation.has("-n")) path += "n=" + percent_encode(invocation.get("-n")) + "&";
  if (invocation.has("--order")) path += "order=" + percent_encode(invocation.get("--order"));
  return call_api(invocation, "GET", path, {}, [&](const Json::Value& answer) {
    const char* gap = "";
    for (const Json::Value& process : answer["processes"]) {
      invocation.out << std::exchange(gap, "\n");
      StacksPrinter(invocation.out).print_process(process);
    }
  });
}

}  // namespace

Command stacks_command() {
  return {"stacks", "Show where a pool's busy threads are, and where its stuck tasks were",
          "Threads with the same stack are shown once. --json has whole names and every thread.",
          with_api_parameters(
              {{.name = "NAME", .value_name = "NAME", .help = "The pool", .required = true},
               {"-n", "N", "Only the first N threads of each process, by --order"},
               {"--order", "ORDER", "oldest (the default with -n), or busiest on the CPU"}}),
          run_stacks};
}

}  // namespace poolwatch::agent
