#include <fmt/format.h>

#include "agent/cli/api_client.h"
#include "agent/cli/table.h"
#include "agent/console/history.h"
#include "agent/safe_text.h"

namespace poolwatch::agent {
namespace {

TableRow pool_header() {
  return {"APPLICATION", "PROCESS", "POOL",      "ACTIVE",   "THREADS",  "CORE",
          "MAX",         "QUEUE",   "COMPLETED", "REJECTED", "WAIT-P99", "RUN-P99"};
}

TableRow pool_row(const Json::Value& pool) {
  const Json::Value& stats = pool["stats"];
  const Json::Value& settings = pool["settings"];
  return {pool["application"].asString(),
          pool["process_index"].asString(),
          pool["pool"].asString(),
          count_cell(stats["active"]),
          count_cell(stats["threads"]),
          count_cell(settings["core_threads"]),
          count_cell(settings["max_threads"]),
          count_cell(stats["queued"]) + "/" + count_cell(settings["queue_capacity"]),
          count_cell(stats["completed"]),
          count_cell(stats["rejected"]),
          seconds_cell(stats["wait_p99_seconds"]),
          seconds_cell(stats["run_p99_seconds"])};
}

std::string layer_note(const Json::Value& layer) {
  std::string values;
  for (const std::string& name : layer["settings"].getMemberNames()) {
    values += fmt::format("{}{} {}", values.empty() ? "" : ", ", name,
                          layer["settings"][name].asString());
  }
  std::string note = fmt::format("{} layer sets {}", layer["name"].asString(), values);
  if (layer.isMember("refusal")) return note + ", but is left out: " + layer["refusal"].asString();
  if (layer.isMember("expires_in")) return note + " for another " + layer["expires_in"].asString();
  return note;
}

/// What the table has no column for.
std::vector<std::string> pool_notes(const Json::Value& pool) {
  const Json::Value& stats = pool["stats"];
  std::vector<std::string> notes;
  if (stats["report_age_seconds"].asDouble() >= to_seconds(kStaleReport)) {
    notes.push_back(fmt::format("no report for {}; is the process frozen?",
                                seconds_cell(stats["report_age_seconds"])));
  }
  if (stats["stuck"].asUInt64() > 0) {
    notes.push_back(fmt::format("{} stuck; the oldest task has run for {}",
                                stats["stuck"].asString(),
                                seconds_cell(stats["oldest_running_seconds"])));
  }
  for (const Json::Value& layer : pool["layers"]) notes.push_back(layer_note(layer));
  for (const Json::Value& leak : pool["leaks"]) {
    if (leak["count"].asUInt64() == 0) continue;
    notes.push_back(fmt::format(
        "thread-local {} leaked {} times, last by a task {}", leak["name"].asString(),
        leak["count"].asString(),
        leak.isMember("last_tag") ? "tagged " + leak["last_tag"].asString() : "with no tag"));
  }
  return notes;
}

void show_pools(const Json::Value& pools, std::ostream& out) {
  if (pools.empty()) {
    out << "No pools. One appears when an application that uses this agent's socket creates it.\n";
    return;
  }
  std::vector<TableRow> rows = {pool_header()};
  std::string notes;
  for (const Json::Value& pool : pools) {
    rows.push_back(pool_row(pool));
    for (const std::string& note : pool_notes(pool)) {
      notes += printable(fmt::format("{} ({} process {}): {}", pool["pool"].asString(),
                                     pool["application"].asString(),
                                     pool["process_index"].asString(), note)) +
               "\n";
    }
  }
  print_table(std::move(rows), out);
  if (!notes.empty()) out << '\n' << notes;
}

void show_pools_as_tsv(const Json::Value& pools, std::ostream& out) {
  std::vector<TableRow> rows = {pool_header()};
  rows.back().emplace_back("NOTES");
  for (const Json::Value& pool : pools) {
    rows.emplace_back(pool_row(pool))
        .push_back(fmt::format("{}", fmt::join(pool_notes(pool), "; ")));
  }
  print_tsv(rows, out);
}

}  // namespace

Command pools_command() {
  return {"pools", "List the live pools, with their load and overrides",
          "Percentiles cover the last 30 to 60 seconds. --json has every setting and its source.",
          with_api_parameters({{"NAME", "NAME", "Only this pool"}, tsv_parameter()}),
          [](const Invocation& invocation) {
            return call_api(invocation, "GET", "/api/v1/pools", {}, [&](const Json::Value& answer) {
              const auto show = invocation.has("--tsv") ? show_pools_as_tsv : show_pools;
              show(answer["pools"], invocation.out);
            });
          }};
}

}  // namespace poolwatch::agent
