#!/usr/bin/env bash
# Runs `kubectl poolwatch` on twenty agents. kubectl finds the plugin, and lists the Pods from a real
# API server; only its exec is stood in for.

# shellcheck source=tests/deploy/cluster.sh
source "$(dirname "$0")/cluster.sh"
enter_sandbox

# pod NAME APP
pod() {
  jq --null-input --arg name "$1" --arg app "$2" '{apiVersion: "v1", kind: "Pod",
    metadata: {name: $name, labels: {app: $app}},
    spec: {containers: [{name: "poolwatch", image: "agent"}]}}'
}

start_cluster
kubectl create namespace shop
eventually kubectl --namespace shop get serviceaccount default
# The last two have no agent, so the plugin fails if it does not leave them out.
{
  for name in pod-{0..19} finished; do pod "$name" shop; done
  pod other bank
} | kubectl --namespace shop create --filename=- >/dev/null
kubectl --namespace shop patch pod finished --subresource status --patch '{"status": {"phase": "Failed"}}'

REAL_KUBECTL=$(command -v kubectl) "$build/bin/e2e_test" \
  --gtest_filter=KubectlPlugin.ResizesShowsAndResetsTwentyPods | tee "$work/e2e.out"
expect_in "the test's output" "$(<"$work/e2e.out")" 'PASSED  ] 1 test'

PATH=$build/bin:$PATH
refused 'no pod matches app=shop' kubectl poolwatch pools -l app=shop
refused 'cannot list the pods' kubectl poolwatch pools -l app=shop -n shop --context nowhere
# The real exec takes the plugin's arguments, and gets as far as it can without a kubelet.
refused 'other  FAILED  Error from server (BadRequest): pod other does not have a host assigned' \
  kubectl poolwatch pools -l app=bank -n shop --context test
