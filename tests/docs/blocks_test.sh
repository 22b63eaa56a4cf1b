#!/usr/bin/env bash
# Gives each fenced block of the manual to the program that it is meant for. A block of a kind that
# nothing checks is a failure.

# shellcheck source=tests/docs/manual.sh
source "$(dirname "$0")/manual.sh"
needs promtool
helm=$(helm_program 4) || skip "there is no Helm 4"
enter_sandbox

# Each takes a block's file. What it prints is shown if it fails.

# Adds a function to snippets.cc, which is compiled once.
gather_cpp() {
  local result=void
  if grep -q co_await "$1"; then result=Coroutine; fi
  grep '^#include' "$1" || true
  printf '%s snippet_%d() {\n#line %d "%s"\n' "$result" $((++snippets)) $((line + 1)) "$page"
  sed 's/^#include.*//' "$1"
  echo '}'
} >>"$work/snippets.cc"

# A snippet may name a result that it has no room to use.
compile_snippets() {
  "${CXX:-c++}" -std=c++23 -fsyntax-only -Wall -Wextra -Werror -Wno-unused-variable \
    -I client/include "$@" -include tests/docs/prelude.h "$work/snippets.cc" >"$work/output" 2>&1 ||
    complain C++ "$(grep -E 'error' "$work/output")"
  rm "$work/snippets.cc"
}

# The Package tests build that project.
check_cmake() {
  ! sed 's/my_service/application/' "$1" |
    grep -vxFf <(sed 's/^ *//' tests/package/consumer/CMakeLists.txt) |
    sed 's/$/ is not in the consumer project/' | grep .
}

# render_chart FILE_IN_THE_CHART: examples/chart, with standard input in place of that file.
render_chart() {
  rm -rf "$shop"
  mkdir -p "$shop"
  cp -r examples/chart/{Chart.yaml,values.yaml,templates} "$shop"
  sed -i "s|file://../..|file://$checkout|" "$shop/Chart.yaml"
  cat >"$shop/$1"
  "$helm" dependency update "$shop" >/dev/null &&
    "$helm" template shop "$shop" --set image=shop "${@:2}" >"$work/rendered" &&
    grep -qE 'image: "?[^ ]*poolwatch:' "$work/rendered"
}

check_dependencies() {
  { sed '/^dependencies:/,$d' examples/chart/Chart.yaml && sed "s|PATH_TO_THE_CHECKOUT|$checkout|" "$1"; } |
    render_chart Chart.yaml --set poolwatch.image.repository=poolwatch
}

check_pod_template() {
  { sed '/^  template:/q' examples/chart/templates/deployment.yaml && cat "$1"; } |
    render_chart templates/deployment.yaml --set poolwatch.image.repository=poolwatch
}

check_values() {
  render_chart values.yaml <"$1"
}

# A query a line. Its metrics are those of a real scrape.
check_promql() {
  local name
  while read -r name; do
    grep -qE "^(# TYPE )?${name}[{ ]" tests/agent/golden_scrape.txt || { echo "no metric $name" && return 1; }
  done < <(grep -oE '\b(threadpool|poolwatch)_\w+' "$1")
  jq --raw-input --null-input '{groups: [{name: "manual", rules: [{record: "query", expr: inputs}]}]}' \
    "$1" >"$1.yml" && promtool check rules --lint=none "$1.yml"
}

check_block() {
  case $2 in
    cpp) gather_cpp "$1" ;;
    cmake) check_cmake "$1" ;;
    yaml) poolwatch check "$1" ;;
    'yaml Chart.yaml') check_dependencies "$1" ;;
    'yaml deployment.yaml') check_pod_template "$1" ;;
    'yaml values.yaml') check_values "$1" ;;
    promql) check_promql "$1" ;;
    sh | console | ini) ;; # commands_test.sh runs these.
    *) echo "nothing checks a block of the kind '$2'" && return 1 ;;
  esac
}

snippets=0
check_blocks() {
  local page line file kind
  for page; do
    while read -r line file kind; do
      exempt "block: $(head -n 1 "$file")" || check_block "$file" "$kind" >"$work/output" 2>&1 </dev/null ||
        complain "$page:$line" "$kind: $(<"$work/output")"
    done < <(blocks_of "$page")
    if prose_of "$page" | grep -A 1 '^$' | grep '^    ' >"$work/output"; then
      complain "$page" "an indented block needs a fence: $(<"$work/output")"
    fi
  done
}

check_blocks "${pages[@]}"
compile_snippets -DWITH_ADAPTERS
expect_no_complaints

say "Broken blocks are caught"
# shellcheck disable=SC2016 # The backticks are Markdown's.
check_blocks "$(broken README.md 's/pool\.post/pool.dispatch/; s/poolwatch::client/poolwatch::klient/')" \
  "$(broken docs/peaks.md 's/cpu_above:/cpu_over:/; s/^```sh/```python/; s/^## Presets/    indented/')" \
  "$(broken docs/kubernetes.md 's/max_threads:/threads:/; s/poolwatch\.env/poolwatch.environment/; s/version: 0/version: 9/')" \
  "$(broken docs/metrics.md 's/\[5m\]/[5m/')" "$(broken docs/metrics.md 's/wait_seconds_bucket/wait_bucket/')"
compile_snippets
expect_complaints dispatch 'poolwatch::klient) is not' 'unknown key "cpu_over"' "kind 'python'" \
  'needs a fence' 'yaml values.yaml: ' 'yaml deployment.yaml: ' 'yaml Chart.yaml: ' 'parse error' \
  'no metric threadpool_task_wait_bucket'
