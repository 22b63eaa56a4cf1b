# shellcheck shell=bash
# For the tests that run containers, in place of sandbox.sh.

# shellcheck source=tests/deploy/sandbox.sh
source "$(dirname "$0")/sandbox.sh"

podmans_cgroups() {
  find /sys/fs/cgroup -depth -type d -path '*/libpod_parent*'
}

# Cgroups belong to no namespace, so those that podman leaves behind are removed afterwards. Tests
# take turns, so that none removes another's.
run_and_remove_new_cgroups() {
  local before status=0
  exec 9</sys/fs/cgroup
  flock 9
  before=$(podmans_cgroups)
  (enter_sandbox) 9<&- || status=$?
  podmans_cgroups | { grep -vxF "$before" || true; } | xargs -r rmdir || true
  return "$status"
}

# overlay DIRECTORY MOUNT_POINT: a copy of the directory whose changes stay in memory.
overlay() {
  local changes
  changes=$(mktemp -d)
  mkdir -m 755 "$changes"/{upper,work}
  mount -t overlay -o "lowerdir=$1,upperdir=$changes/upper,workdir=$changes/work" overlay "$2"
}

enter_sandbox_with_podman() {
  if [[ -z ${POOLWATCH_IN_SANDBOX:-} ]]; then
    needs podman runc catatonit
    ((EUID == 0)) || skip "it runs programs as several users, which only root can do"
    run_and_remove_new_cgroups
    exit
  fi
  enter_sandbox
  mount -t tmpfs test /dev/shm
  overlay /etc /etc
  overlay /var /var
  export CONTAINERS_CONF=$work/containers.conf CONTAINERS_STORAGE_CONF=$work/storage.conf
  cat >"$CONTAINERS_CONF" <<END
[containers]
default_sysctls = []
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
pids_limit = 0
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
END
  cat >"$CONTAINERS_STORAGE_CONF" <<END
[storage]
driver = "vfs"
graphroot = "$work/storage"
runroot = "$work/run"
END
}
