// How long `poolwatch resize` takes to have effect. Both workers of a pool are blocked with 1,000
// tasks behind them; the time runs from before the command is started until the first of those
// runs.
#include <poolwatch/poolwatch.h>

#include <algorithm>
#include <cstdio>
#include <future>

#include "tests/support/eventually.h"
#include "tests/support/running_agent.h"

namespace {

using Clock = std::chrono::steady_clock;
using poolwatch::test::RunningAgent;

constexpr int kRounds = 100;
constexpr int kBacklog = 1000;

void command(const RunningAgent& agent, const poolwatch::test::Arguments& arguments) {
  const poolwatch::test::Outcome outcome = agent.cli(arguments);
  if (!outcome.ok()) throw std::runtime_error(outcome.err);
}

double milliseconds_to_effect(const RunningAgent& agent, poolwatch::Executor& pool) {
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future();
  for (int i = 0; i < 2; ++i) pool.post([opened] { opened.wait(); });
  std::future<Clock::time_point> first_start = pool.submit([] { return Clock::now(); });
  for (int i = 1; i < kBacklog; ++i) pool.post([] {});
  if (!poolwatch::test::eventually([&] { return pool.stats().queued == kBacklog; })) {
    throw std::runtime_error("the backlog did not form");
  }

  const Clock::time_point began = Clock::now();
  command(agent, {"resize", "settle", "--max", "16"});
  const std::chrono::duration<double, std::milli> took = first_start.get() - began;

  gate.set_value();
  pool.wait_idle();
  command(agent, {"reset", "settle"});
  return took.count();
}

}  // namespace

int main() {
  const RunningAgent agent;
  poolwatch::configure({.socket = agent.socket(), .disabled = false});
  poolwatch::Executor pool("settle", {.core_threads = 2, .max_threads = 2});
  agent.await("poolwatch_agent_pools", {}, 1);

  std::vector<double> times(kRounds);
  for (double& time : times) time = milliseconds_to_effect(agent, pool);
  std::ranges::sort(times);
  std::printf("{\"median_ms\": %.1f, \"worst_ms\": %.1f}\n", times[kRounds / 2], times.back());
}
