#pragma once

#include <prometheus/metric_family.h>

#include <functional>
#include <string>
#include <vector>

#include "agent/health.h"
#include "agent/ingest/snapshot.h"

namespace poolwatch::agent {

/// Takes the families one at a time, so that a large scrape never has them all in memory.
using FamilySink = std::function<void(prometheus::MetricFamily)>;
using Labels = std::vector<prometheus::ClientMetric::Label>;

void collect_pool_families(const Snapshot& snapshot, const std::string& prefix,
                           const FamilySink& sink);
void collect_process_families(const Snapshot& snapshot, const std::string& prefix,
                              const FamilySink& sink);
void collect_agent_families(const Snapshot& snapshot, const Health& health, WallTime started_at,
                            const FamilySink& sink);

/// Adds a series to a family of counters or gauges.
template <typename Number>
void add_series(prometheus::MetricFamily& family, Labels labels, Number value) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.counter.value = metric.gauge.value = static_cast<double>(value);
}

}  // namespace poolwatch::agent
