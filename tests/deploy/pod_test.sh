#!/usr/bin/env bash
# Builds the two images, and runs the pod that the sidecar chart renders under podman.

# shellcheck source=tests/deploy/podman.sh
source "$(dirname "$0")/podman.sh"
needs buildah kubectl
helm=$(helm_program 4) || skip "there is no Helm 4"
enter_sandbox_with_podman

say "The images, with this build's programs in place of the Containerfile's compiling stage"
helm/image-roots "$build/bin" "$work/stage/roots"
for target in agent demo; do
  buildah build --quiet --pull-never --file helm/Containerfile --target $target \
    --build-context build="$work/stage" --tag localhost/$target:0.1.0 "$work/stage"
done
size=$(podman image inspect --format '{{.Size}}' localhost/agent:0.1.0)
echo "The agent's image has $size bytes"
((size < 30000000)) || fail "that is not under 30 MB"

# run_pod HELM_OPTION...
# Unlike the kubelet, podman waits for a native sidecar to end, makes an emptyDir that not all can
# write, and mounts no Secret. The memory limit is memory_test.sh's to check, and the ports are
# cluster_test.sh's.
run_pod() {
  volumes=$(mktemp -d)
  mkdir -m 777 "$volumes"/poolwatch-{socket,state,token}
  "$helm" template shop "$shop" --set image=localhost/demo:0.1.0,poolwatch.mode=ordinary \
    --set poolwatch.image.repository=localhost/agent "$@" | manifests_as_json |
    jq -r --arg volumes "$volumes" '.[] | (select(.kind == "Deployment").spec.template.spec |= (
        (.volumes[] | select(.emptyDir or .secret)) |= {name, hostPath: {path: "\($volumes)/\(.name)"}}
        | del(.containers[].resources, .containers[].ports))) | "---", tojson' >"$work/pod.yaml"
  podman kube play --quiet --network host "$work/pod.yaml" >/dev/null
  agent=$(podman ps --quiet --filter 'name=-poolwatch$')
  application=$(podman ps --quiet --filter 'name=-shop$')
}

# status_of CONTAINER FIELD: as the kernel sees its process.
status_of() {
  awk -v field="$2:" '$1 == field { print $2 }' "/proc/$(podman inspect -f '{{.State.Pid}}' "$1")/status"
}

max_threads='threadpool_max_threads{application="shop",pool="settle",process_index="0"}'

say "The pool appears, with the policy from the ConfigMap"
prepare_shop_chart "$helm"
run_pod
eventually has_series "$max_threads 12"
has_series 'poolwatch_agent_state_healthy 1'

say "Two users, neither of them root, and nothing writable but the agent's volumes"
expect "the agent's user" "$(status_of "$agent" Uid)" 65532
expect "the application's user" "$(status_of "$application" Uid)" 10001
expect "the agent's capabilities" "$(status_of "$agent" CapBnd)" 0000000000000000
for container in "$agent" "$application"; do
  root=/proc/$(podman inspect -f '{{.State.Pid}}' "$container")/root
  refused 'Read-only file system' touch "$root/file"
done
refused 'Read-only file system' touch "$root/run/poolwatch/file"
expect "tokens that the application sees" "$(find "$root"/{run,var,etc} -name token)" ''

say "A resize by exec, with no flags"
podman exec "$agent" poolwatch resize settle --max 32
has_series "$max_threads 32"
refused 'bound of 64' podman exec "$agent" poolwatch resize settle --max 500

say "The override outlasts the agent's container"
podman restart "$agent" >/dev/null
eventually has_series "$max_threads 32"
podman exec "$agent" poolwatch reset settle
has_series "$max_threads 12"
podman pod rm --all --force >/dev/null

say "An agent of any user, and a token Secret that comes late"
run_pod --set poolwatch.token.secretName=ours,poolwatch.securityContext.runAsUser=4242
eventually has_series "$max_threads 12"
expect "the agent's user" "$(status_of "$agent" Uid)" 4242
has_series 'poolwatch_agent_token_healthy 0'
install -m 644 <(echo sesame) "$volumes/poolwatch-token/token"
eventually curl -fsS -H 'Authorization: Bearer sesame' 127.0.0.1:9746/api/v1/pools
podman exec "$agent" poolwatch resize settle --max 20
has_series "$max_threads 20"
