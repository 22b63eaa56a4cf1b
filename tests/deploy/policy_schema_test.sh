#!/usr/bin/env bash
# Holds `poolwatch check --schema`, as Helm 3 and 4 apply it, against `poolwatch check` itself.

# shellcheck source=tests/deploy/sandbox.sh
source "$(dirname "$0")/sandbox.sh"
helms=("$(helm_program 3)") || skip "there is no Helm 3"
helms+=("$(helm_program 4)") || skip "there is no Helm 4"
enter_sandbox

chart=$work/chart
mkdir -p "$chart/templates"
echo '{apiVersion: v2, name: policy, version: 0.1.0}' >"$chart/Chart.yaml"
echo '{{ toYaml .Values }}' >"$chart/templates/policy.yaml"
"$build/bin/poolwatch" check --schema >"$chart/values.schema.json"

say "What the agent takes, Helm takes, and writes out with the same meaning"
cat >"$work/good.yaml" <<'EOF'
x-base: &base {keep_alive: 0, queue_timeout: none}
pools:
  - {pool: "*", <<: *base, max_threads: "16", core_threads: 0, when_full: caller_runs}
  - {pool: 结算, application: "007", queue_capacity: 1_000_000_000, grow_threshold: 10.0}
  - {pool: a, stuck_after: 1h30m, latency_objective: 0.5ms, until: 2030-11-12T02:00:00+08:00}
  - {pool: a, queue_timeout: 250µs, until: "2030-11-11 18:00Z"}
  - {pool: a, total_threads: 400, shares: {east: 62.5%, west: 37.5 %}, replicas: {east: 2, west: 1}}
  - {pool: a, total_threads: 400, shares: {east: 0.25, west: 3000000, south: 0}}
EOF
for helm in "${helms[@]}"; do
  expect "the policy that Helm wrote" \
    "$("$helm" template "$chart" --values "$work/good.yaml" | "$build/bin/poolwatch" check -)" \
    "$("$build/bin/poolwatch" check "$work/good.yaml")"
done

say "What the agent refuses, Helm refuses"
while read -r keys; do
  echo "pools: [{pool: a, $keys}]" >"$work/bad.yaml"
  refused 'line 1' "$build/bin/poolwatch" check "$work/bad.yaml"
  for helm in "${helms[@]}"; do
    refused 'specifications of the schema' "$helm" template "$chart" --values "$work/bad.yaml"
  done
done <<'EOF'
application: shop
max_threads: 65537
max_threads: 1.5
max_threads: "0"
core_threads: -1
keep_alive: ""
keep_alive: none
keep_alive: 30s1m
stuck_after: 0ms
max_threads: 1, until: "2030-11-12T02:00:00"
max_threads: 1, until: "2030-13-12T02:00:00Z"
total_threads: 9
total_threads: 9, shares: {}
total_threads: 9, shares: {a: 0}
total_threads: 9, shares: {a: 140%}
total_threads: 9, shares: {a: 40%, b: 60}
total_threads: 9, shares: {a: 1}, max_threads: 2
max_threads: 2, replicas: {a: 1}
EOF
