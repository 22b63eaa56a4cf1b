#!/usr/bin/env bash
# Runs the agent as the sidecar chart does, overfills it, scrapes it on every connection at once,
# and holds its peak memory against the chart's limit.

# shellcheck source=tests/deploy/sandbox.sh
source "$(dirname "$0")/sandbox.sh"
needs kubectl
helm=$(helm_program 4) || skip "there is no Helm 4"
enter_sandbox

prepare_shop_chart "$helm"
container=$("$helm" template "$shop" --set image=shop,poolwatch.image.repository=agent |
  manifests_as_json | jq '.[].spec.template.spec.initContainers[0] // empty')
mapfile -t arguments < <(jq -r '.args[]' <<<"$container")
limit=$(jq -r '.resources.limits.memory' <<<"$container" | numfmt --from=iec-i)
export POOLWATCH_SOCKET=$work/agent.sock POOLWATCH_APPLICATION=a
mkfifo "$work/silence"

is_full() {
  curl -sS --compressed 127.0.0.1:9745/metrics | grep 'reason="series_limit"} [1-9]'
}

# overfill PROCESSES POOLS TAGS NAME_BYTES
overfill() {
  local agent clients=() readers=() i peak state
  state=$(mktemp -d)
  "$build/bin/poolwatch" "${arguments[@]}" --state-dir "$state" 2>"$work/agent.log" &
  agent=$!
  eventually curl -fsS 127.0.0.1:9745/healthz
  : >"$work/ready"
  for ((i = 0; i < $1; i++)); do
    "$build/bin/greedy_client" "${@:2}" <>"$work/silence" >>"$work/ready" 2>/dev/null &
    clients+=($!)
  done
  eventually awk -v all="$1" 'END { exit NR != all }' "$work/ready"
  eventually is_full
  # The agent keeps three reports of a pool, which differ only after a minute.
  sleep "${MEMORY_TEST_SECONDS:-2}"

  curl -fsS 127.0.0.1:9745/metrics >"$work/scrape"
  for ((i = 0; i < 16; i++)); do
    curl -s 127.0.0.1:9745/metrics | { sleep 2 && cat >/dev/null; } &
    readers+=($!)
  done
  "$build/bin/poolwatch" pools --state-dir "$state" >/dev/null
  wait "${readers[@]}" || true
  peak=$(awk '$1 == "VmHWM:" { print $2 * 1024 }' "/proc/$agent/status")
  kill "${clients[@]}" "$agent"
  wait

  echo "$1 processes x $2 pools x $3 tags, names of $4 bytes:" \
    "$(grep -c ^threadpool_ "$work/scrape") series, $(numfmt --to=iec-i <<<"$peak")B at most"
  # The rest is for the CLI, which runs in the same container, and for the two older reports.
  ((peak < limit * 3 / 4)) || fail "that is too near the limit of $limit bytes"
}

# Series count double from 128 bytes of names, so the worst cases lie just below that.
overfill 1 1000 0 126
overfill 1 40 200 63
overfill 128 3 200 63
