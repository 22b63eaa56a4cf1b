# shellcheck shell=bash
# A real API server on the loopback of the sandbox, with controllers and no kubelet.

# shellcheck source=tests/deploy/sandbox.sh
source "$(dirname "$0")/sandbox.sh"
needs etcd kube-apiserver kube-controller-manager kubectl openssl

start_cluster() {
  openssl ecparam -name prime256v1 -genkey -noout -out "$work/key.pem"
  echo 'test,admin,admin,system:masters' >"$work/tokens.csv"
  etcd --data-dir "$work/etcd" --listen-peer-urls http://127.0.0.1:2380 \
    --{listen,advertise}-client-urls=http://127.0.0.1:2379 2>"$work/etcd.log" &
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$work/certs" \
    --{bind,advertise}-address=127.0.0.1 --endpoint-reconciler-type none \
    --token-auth-file "$work/tokens.csv" --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-{,signing-}key-file="$work/key.pem" --service-account-issuer test \
    2>"$work/apiserver.log" &
  {
    kubectl config set-cluster test --server https://127.0.0.1:6443 \
      --certificate-authority "$work/certs/apiserver.crt"
    kubectl config set-credentials admin --token test
    kubectl config set-context test --cluster test --user admin
    kubectl config use-context test
  } >/dev/null
  eventually curl -fsSk -H 'Authorization: Bearer test' https://127.0.0.1:6443/readyz
  kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
    --controllers deployment,replicaset,serviceaccount,garbagecollector 2>"$work/controllers.log" &
}
