// `poolwatch plan`, which needs no agent.

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <map>

#include "agent/advice/plan.h"
#include "agent/cli/command.h"
#include "agent/json.h"
#include "proto/duration_text.h"

namespace poolwatch::agent {
namespace {

/// Reads the flags, and keeps the first fault.
class PlanFlags {
 public:
  explicit PlanFlags(const Invocation& invocation) : invocation_(invocation) {}

  /// A number from `least` to `most`, after scaling by the unit that follows it.
  std::optional<double> amount(const std::string& flag, const char* form, double least, double most,
                               const std::map<std::string, double>& units = {{"", 1}}) {
    if (!invocation_.has(flag)) return std::nullopt;
    const std::string text = invocation_.get(flag);
    double value = NAN;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
    const auto unit = units.find(end);
    value *= unit == units.end() ? NAN : unit->second;
    if (value >= least && value <= most) return value;
    return refuse(flag, form);
  }

  std::optional<std::int64_t> count(const std::string& flag) {
    constexpr const char* kForm = "a whole number of at least 1";
    std::optional<double> value = amount(flag, kForm, 1, 1e9);
    if (value && *value != std::floor(*value)) value = refuse(flag, kForm);
    return value ? std::optional(static_cast<std::int64_t>(*value)) : std::nullopt;
  }

  std::optional<double> seconds(const std::string& flag) {
    if (!invocation_.has(flag)) return std::nullopt;
    const auto duration = contract::parse_duration(invocation_.get(flag));
    if (!duration || duration->count() == 0) return refuse(flag, "a duration such as 80ms");
    return std::chrono::duration<double>(*duration).count();
  }

  std::optional<Failed> fault;

 private:
  std::nullopt_t refuse(const std::string& flag, const char* form) {
    if (!fault)
      fault = invalid(fmt::format("{} \"{}\" is not {}", flag, invocation_.get(flag), form));
    return std::nullopt;
  }

  const Invocation& invocation_;
};

Json::Value plan_json(const Plan& plan) {
  Json::Value body;
  body["serves_peak"] = plan.serves_peak;
  body["busy_threads"] = plan.busy_threads;
  body["recommended_threads"] = plan.threads;
  body["queue_capacity"] = plan.queue_capacity;
  body["most_tasks_per_second"] = plan.most_rate;
  body["stack_bytes"] = static_cast<Json::UInt64>(plan.stack_bytes);
  body["summary"] = plan.summary;
  for (const std::string& line : plan.evidence) body["evidence"].append(line);
  return body;
}

Result<> run_plan(const Invocation& invocation) {
  PlanFlags flags(invocation);
  PlanInput input;
  input.peak_rate = flags
                        .amount("--rate", "a number of tasks a second, such as 3000 or 500/m", 1e-9,
                                1e10, {{"", 1}, {"/s", 1}, {"/m", 1 / 60.0}, {"/h", 1 / 3600.0}})
                        .value_or(0);
  input.task_seconds = flags.seconds("--task-time").value_or(0);
  input.blocking =
      flags.amount("--blocking", "a share such as 0.9 or 90%", 0, 1, {{"", 1}, {"%", 0.01}});
  input.cores = flags.amount("--cores", "a number of cores, such as 8, 1.5 or 500m", 1e-3, 1e5,
                             {{"", 1}, {"m", 1e-3}});
  input.connections = flags.count("--connections");
  input.max_threads = flags.count("--max");
  input.objective_seconds = flags.seconds("--latency-objective").value_or(input.objective_seconds);
  input.stack_bytes = flags
                          .amount("--stack-size", "a size such as 512KiB or 8MiB", 16384, 1e11,
                                  {{"", 1},
                                   {"KiB", 1 << 10},
                                   {"Ki", 1 << 10},
                                   {"K", 1 << 10},
                                   {"MiB", 1 << 20},
                                   {"Mi", 1 << 20},
                                   {"M", 1 << 20}})
                          .value_or(input.stack_bytes);
  if (flags.fault) return *flags.fault;

  const Plan plan = make_plan(input);
  if (invocation.has("--json")) {
    invocation.out << to_text(plan_json(plan));
    return {};
  }
  invocation.out << plan.summary << "\n\n";
  for (const std::string& line : plan.evidence) invocation.out << "  - " << line << '\n';
  invocation.out << fmt::format(
      "\n  {{.core_threads = {0}, .max_threads = {0}, .queue_capacity = {1}}}\n", plan.threads,
      plan.queue_capacity);
  return {};
}

}  // namespace

Command plan_command() {
  return {"plan",
          "Size a pool before it has traffic",
          "It needs no agent. Example:\n  poolwatch plan --rate 3000 --task-time 80ms --blocking "
          "95% --cores 16 --connections 160",
          {{"--rate", "N", "Tasks a second at the peak", "", /*required=*/true},
           {"--task-time", "DURATION", "How long a task runs", "", /*required=*/true},
           {"--blocking", "SHARE", "The part of that time off the CPU: 0.9 or 90%"},
           {"--cores", "N", "The CPUs that the pool can have"},
           {"--connections", "N", "The size of a connection pool from which each task holds one"},
           {"--max", "N", "Any other cap on threads"},
           {"--latency-objective", "DURATION", "How long a task may wait (default: 500ms)"},
           {"--stack-size", "SIZE", "Of each thread (default: 8MiB)"},
           {"--json", "", "Print the plan as JSON"}},
          run_plan};
}

}  // namespace poolwatch::agent
