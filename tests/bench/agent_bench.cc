// The agent's speed and size, measured from outside it over HTTP. Prints one JSON object.
//
//   agent_bench scrape POOLS        beside prometheus-cpp's Exposer, which serves the same series
//   agent_bench crowds POOLS        scrapes amid clients that are idle, or never read
//   agent_bench api POOLS           the list of pools by API, CLI and console; resizes amid scrapes
//   agent_bench footprint SECONDS   10 busy pools, and a scrape every 15 seconds
#include <json/writer.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <ctime>
#include <functional>
#include <iostream>

#include "tests/bench/busy_fleet.h"
#include "tests/support/elapsed.h"
#include "tests/support/tcp_client.h"

namespace poolwatch::test {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr const char* kAskForGzip = "Accept-Encoding: gzip";
constexpr const char* kAskForProtobuf =
    "Accept: "
    "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited";

std::string body_of(HttpResponse response) {
  if (response.status != 200) throw std::runtime_error(response.body);
  return std::move(response.body);
}

std::string fetch(const std::string& address, const std::vector<std::string>& headers) {
  std::string body = body_of(http({.url = "http://" + address + "/metrics", .headers = headers}));
  if (body.starts_with("\x1f\x8b") != (std::ranges::count(headers, std::string(kAskForGzip)) > 0)) {
    throw std::runtime_error(address + " did not compress as it was asked to");
  }
  return body;
}

/// Runs the cases in turn, so that a change in the machine's load touches all alike.
Json::Value measure(const std::map<std::string, std::function<std::string()>>& cases, int rounds) {
  std::map<std::string, std::vector<double>> times;
  Json::Value results;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [name, run_once] : cases) {
      const Clock::time_point began = Clock::now();
      results[name]["bytes"] = run_once().size();
      times[name].push_back(1000 * seconds_since(began));
    }
  }
  for (auto& [name, milliseconds] : times) {
    std::ranges::sort(milliseconds);
    results[name]["ms"] = milliseconds[rounds / 2];
    results[name]["p99_ms"] = milliseconds[(rounds * 99 + 99) / 100 - 1];
  }
  return results;
}

/// A histogram's samples come as its count, its sum, and its buckets in order.
void copy_series(const Scrape& scrape, prometheus::Registry& registry) {
  const std::vector<Sample>& samples = scrape.samples();
  for (std::size_t i = 0; i < samples.size();) {
    const Sample& first = samples[i++];
    if (first.name.ends_with("_total")) {
      auto& family = prometheus::BuildCounter().Name(first.name).Register(registry);
      family.Add(first.labels).Increment(first.value);
    } else if (!first.name.ends_with("_seconds_count")) {
      prometheus::BuildGauge()
          .Name(first.name)
          .Register(registry)
          .Add(first.labels)
          .Set(first.value);
    } else {
      const double sum = samples.at(i++).value;
      std::vector<double> bounds;
      std::vector<double> counts;
      for (double below = 0; i < samples.size() && samples[i].labels.contains("le"); ++i) {
        bounds.push_back(std::stod(samples[i].labels.at("le")));
        counts.push_back(samples[i].value - std::exchange(below, samples[i].value));
      }
      bounds.pop_back();
      const std::string name = first.name.substr(0, first.name.rfind('_'));
      auto& family = prometheus::BuildHistogram().Name(name).Register(registry);
      family.Add(first.labels, bounds).ObserveMultiple(counts, sum);
    }
  }
}

Json::Value measure_scrapes(int pools) {
  BusyFleet fleet(pools, "rest");
  const auto registry = std::make_shared<prometheus::Registry>();
  const Scrape original = fleet.agent.scrape();
  copy_series(original, *registry);
  prometheus::Exposer exposer("127.0.0.1:0");
  exposer.RegisterCollectable(registry);
  const std::string theirs = "127.0.0.1:" + std::to_string(exposer.GetListeningPorts().at(0));
  const std::string& ours = fleet.agent.metrics_address();
  const std::size_t copied =
      std::ranges::count_if(Scrape(fetch(theirs, {})).samples(),
                            [](auto& one) { return !one.name.starts_with("exposer_"); });
  if (copied != original.samples().size()) throw std::runtime_error("the Exposer's series differ");

  Json::Value results =
      measure({{"exposer", [&] { return fetch(theirs, {}); }},
               {"text", [&] { return fetch(ours, {}); }},
               {"native", [&] { return fetch(ours, {kAskForProtobuf}); }},
               {"exposer_gzip", [&] { return fetch(theirs, {kAskForGzip}); }},
               {"text_gzip", [&] { return fetch(ours, {kAskForGzip}); }},
               {"native_gzip", [&] { return fetch(ours, {kAskForProtobuf, kAskForGzip}); }}},
              std::clamp(2000 / pools, 5, 100));
  results["pools"] = pools;
  results["series"] = copied;
  results["resident_mb"] = fleet.peak_resident_megabytes();
  return results;
}

/// Scrapes that come right after 300 clients of each kind.
Json::Value measure_crowds(int pools) {
  BusyFleet fleet(pools, "rest");
  const std::string& address = fleet.agent.metrics_address();
  Json::Value results;
  for (const auto& [kind, bytes] : {std::pair("silent", ""),
                                    {"unfinished", "GET /metr"},
                                    {"unread", "GET /metrics HTTP/1.1\r\n\r\n"}}) {
    std::vector<contract::UniqueFd> crowd(300);
    for (contract::UniqueFd& client : crowd) client = tcp_client(address, bytes);
    results[kind] = measure({{"", [&] { return fetch(address, {kAskForGzip}); }}}, 9)[""];
  }
  results["pools"] = pools;
  results["resident_mb"] = fleet.peak_resident_megabytes();
  return results;
}

Json::Value measure_api(int pools) {
  const BusyFleet fleet(pools, "rest");
  const RunningAgent& agent = fleet.agent;
  const auto list_by_cli = [&] {
    const Outcome outcome = agent.cli({"pools"});
    if (!outcome.ok()) throw std::runtime_error(outcome.err);
    return outcome.out;
  };
  Json::Value results =
      measure({{"api", [&] { return body_of(agent.api("GET", "/api/v1/pools")); }},
               {"overview", [&] { return body_of(agent.api("GET", "/api/v1/overview")); }},
               {"cli", list_by_cli}},
              11);

  const std::jthread scraper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) fetch(agent.metrics_address(), {kAskForGzip});
  });
  int threads = 8;
  const auto resize = [&] {
    return body_of(agent.api("PATCH", "/api/v1/pools/orders-0?application=service-0",
                             "{\"max_threads\": " + std::to_string(++threads) + "}"));
  };
  results["resize"] = measure({{"resize", resize}}, 300)["resize"];
  results["pools"] = pools;
  return results;
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
    throw std::runtime_error("the agent has ended");
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

Json::Value measure_footprint(int seconds) {
  BusyFleet fleet(10, "busy");
  const double cpu_before = cpu_seconds_of(fleet.agent.process().pid());
  const Clock::time_point began = Clock::now();
  while (seconds_since(began) < seconds) {
    fetch(fleet.agent.metrics_address(), {kAskForGzip});
    std::this_thread::sleep_for(15s);
  }
  const double cpu = cpu_seconds_of(fleet.agent.process().pid()) - cpu_before;
  Json::Value results;
  results["cpu_percent"] = 100 * cpu / seconds_since(began);
  results["resident_mb"] = fleet.peak_resident_megabytes();
  return results;
}

}  // namespace
}  // namespace poolwatch::test

int main(int argc, char** argv) {
  using namespace poolwatch::test;
  const std::map<std::string, Json::Value (*)(int)> measurements = {
      {"scrape", measure_scrapes},
      {"crowds", measure_crowds},
      {"api", measure_api},
      {"footprint", measure_footprint}};
  if (argc != 3 || !measurements.contains(argv[1])) return 2;
  std::cout << measurements.at(argv[1])(std::stoi(argv[2])) << '\n';
}
