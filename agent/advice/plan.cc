#include "agent/advice/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agent/advice/phrases.h"
#include "agent/advice/symptoms.h"

namespace poolwatch::agent {
namespace {

/// Products such as 3000 * 0.08 come out a hair off.
constexpr double kRounding = 1e-9;

/// Something that lets only so many threads get anywhere at once.
struct Ceiling {
  double threads;
  std::string name;
};

std::vector<Ceiling> ceilings_of(const PlanInput& input) {
  const auto count = [](std::int64_t value) { return static_cast<double>(value); };
  std::vector<Ceiling> all = {{count(contract::kMostThreads),
                               "a pool's limit of " + phrase::threads(contract::kMostThreads)}};
  if (input.max_threads)
    all.push_back({count(*input.max_threads), "the cap of " + phrase::threads(*input.max_threads)});
  if (input.connections)
    all.push_back(
        {count(*input.connections), fmt::format("the pool of {} connections", *input.connections)});
  if (input.cores && input.blocking && *input.blocking < 1) {
    all.push_back({*input.cores / (1 - *input.blocking),
                   fmt::format("the CPU time of {} cores", phrase::number(*input.cores))});
  }
  return all;
}

}  // namespace

Plan make_plan(const PlanInput& input) {
  Plan plan;
  plan.busy_threads = input.peak_rate * input.task_seconds;
  const double roomy = symptom::kHeadroom * plan.busy_threads;
  const Ceiling lowest = std::ranges::min(ceilings_of(input), {}, &Ceiling::threads);
  const double threads = std::max(std::ceil(std::min(roomy, lowest.threads) - kRounding), 1.0);
  plan.threads = static_cast<std::int64_t>(threads);
  plan.most_rate = std::min(threads, lowest.threads) / input.task_seconds;
  plan.serves_peak = lowest.threads >= plan.busy_threads - kRounding;
  plan.queue_capacity =
      static_cast<std::int64_t>(std::clamp(plan.most_rate * input.objective_seconds + kRounding,
                                           1.0, static_cast<double>(contract::kMostQueued)));
  plan.stack_bytes = threads * input.stack_bytes;

  plan.evidence.push_back(
      fmt::format("By Little's law, {} tasks a second of {} each keep {} threads busy.",
                  phrase::number(input.peak_rate), phrase::time(input.task_seconds),
                  phrase::number(plan.busy_threads)));
  if (input.blocking) {
    plan.evidence.push_back(fmt::format("With {} of a task blocked, the peak takes {} cores.",
                                        phrase::percent(*input.blocking),
                                        phrase::number(plan.busy_threads * (1 - *input.blocking))));
  }
  if (!input.blocking || !input.cores) {
    plan.evidence.emplace_back(
        "Whether the CPUs suffice is not checked: that takes --blocking and --cores.");
  }
  if (!plan.serves_peak) {
    plan.summary = fmt::format(
        "The peak cannot be served: it needs {} busy threads, and {} allows {} tasks a second.",
        phrase::number(plan.busy_threads), lowest.name, phrase::number(plan.most_rate));
    plan.evidence.push_back(
        fmt::format("The backlog would grow by {} tasks a second, which no queue absorbs for long; "
                    "it takes {} times that capacity.",
                    phrase::number(input.peak_rate - plan.most_rate),
                    phrase::number(input.peak_rate / plan.most_rate)));
  } else if (lowest.threads < roomy - kRounding) {
    plan.summary =
        fmt::format("The peak can be served, but {} leaves only {} to spare.", lowest.name,
                    phrase::percent(std::max(lowest.threads / plan.busy_threads - 1, 0.0)));
  } else {
    plan.summary = fmt::format("The peak can be served by {}, with at least a fifth to spare.",
                               phrase::threads(plan.threads));
  }
  plan.evidence.push_back(fmt::format("A queue of {} is started within the objective of {}.",
                                      phrase::number(static_cast<double>(plan.queue_capacity)),
                                      phrase::time(input.objective_seconds)));
  constexpr double kMebibyte = 1 << 20;
  plan.evidence.push_back(fmt::format(
      "The stacks reserve {} MiB of address space, at {} MiB each; only what tasks touch is "
      "resident.",
      phrase::number(plan.stack_bytes / kMebibyte), phrase::number(input.stack_bytes / kMebibyte)));
  return plan;
}

}  // namespace poolwatch::agent
