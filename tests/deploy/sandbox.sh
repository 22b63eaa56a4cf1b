# shellcheck shell=bash
# Sourced first by each test here, whose one argument is the build directory.

script=$(realpath "$0")
build=$(realpath "$1")
# shellcheck source=scripts/environment.sh
source "$(dirname "$script")/../../scripts/environment.sh"
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin
work=/run/test

skip() {
  echo "SKIPPED: $*" >&2
  exit 77
}

needs() {
  local program
  for program; do
    command -v "$program" >/dev/null || skip "$program is not on PATH"
  done
}

# Runs the test again in namespaces of its own. Its network is a private loopback, its files are in
# memory under $work, and whatever it starts ends with it.
enter_sandbox() {
  if [[ -z ${POOLWATCH_IN_SANDBOX:-} ]]; then
    needs setpriv unshare ip curl jq
    local unshare=(setpriv --pdeathsig KILL unshare --pid --kill-child --mount-proc --net --ipc --uts)
    ((EUID == 0)) || unshare+=(--map-root-user)
    "${unshare[@]}" true || skip "this user cannot make namespaces"
    POOLWATCH_IN_SANDBOX=1 exec "${unshare[@]}" "$script" "$build"
  fi
  mount -t tmpfs -o mode=755 test /run
  mkdir "$work"
  ip link set lo up
  unset "${!POOLWATCH_@}" "${!HELM_@}"
  export HOME=$work TMPDIR=$work KUBECONFIG=$work/kubeconfig no_proxy='*'
  export XDG_CACHE_HOME=$work/cache XDG_CONFIG_HOME=$work/config XDG_DATA_HOME=$work/data
  trap '(($? == 0)) || tail -n 15 "$work"/*.log >&2 2>/dev/null' EXIT
}

# expect WHAT ACTUAL EXPECTED
expect() {
  [[ $2 == "$3" ]] || fail "$1: expected '$3', but got '$2'"
}

# expect_in WHAT TEXT PART
expect_in() {
  [[ $2 == *"$3"* ]] || fail "$1: expected '$3' in: $2"
}

# refused PART_OF_THE_ERROR COMMAND...
refused() {
  local output
  if output=$("${@:2}" 2>&1); then fail "should have been refused: ${*:2}"; fi
  expect_in "the error of ${*:2}" "$output" "$1"
}

# eventually COMMAND...: the limit only ends a test that would hang.
eventually() {
  local give_up=$((SECONDS + 60))
  until ("$@") >"$work/eventually.log" 2>&1; do
    ((SECONDS < give_up)) || fail "never came true: $*"
    sleep 0.2
  done
}

# has_series SERIES_AND_VALUE: of the agent on the default port.
has_series() {
  expect_in /metrics "$(curl -sS 127.0.0.1:9745/metrics)"$'\n' $'\n'"$1"$'\n'
}

# Turns manifests on standard input into one JSON array.
manifests_as_json() {
  kubectl patch --local --type=merge --patch='{}' --filename=- --output=json | jq --slurp .
}

# Copies examples/chart to $shop and fetches its dependency, as its user would.
shop=$work/examples/chart
prepare_shop_chart() {
  mkdir -p "$work/helm" "$shop"
  cp -r helm/poolwatch-sidecar "$work/helm"
  cp -r examples/chart/{Chart.yaml,values.yaml,templates} "$shop"
  "$1" dependency build "$shop" >/dev/null
}
