#!/usr/bin/env bash
# Installs the .deb packages on a throwaway copy of this machine that runs a real systemd. There a
# program is built from them, and the agent, the application and the operator are three users.

# shellcheck source=tests/deploy/podman.sh
source "$(dirname "$0")/podman.sh"
needs dpkg-shlibdeps systemd-analyze
[[ -L /lib ]] || skip "/lib is not merged into /usr"
enter_sandbox_with_podman

cpack --config "$build/CPackConfig.cmake" -B "$work/packages" >"$work/cpack.log"

root=$work/root
umask 022
mkdir -p "$root"/{usr,opt,etc,var/lib/dpkg,var/log,var/tmp,home,root,input}
for directory in /usr /opt /etc /var/lib/dpkg; do overlay $directory "$root$directory"; done
cp -P /{bin,sbin,lib*} "$root"
# None of this machine's own services may start in the copy, and no poolwatch of its own be found.
rm -rf "$root"/{etc,lib}/systemd/system/*.{wants,requires} "$root"/lib/systemd/system-generators \
  "$root"/usr/sbin/policy-rc.d "$root"/usr/local/{bin,lib,include}/{,*/,*/*/}*poolwatch* "$root"/etc/default/poolwatch
cp -r "$work"/packages/*.{deb,tar.gz} tests/package/consumer "$root/input"
chmod -R a+rX "$root/input"

# The unit's own sandbox needs SYS_ADMIN.
boot() {
  podman run --detach --replace --name host --network host --systemd always --cap-add SYS_ADMIN \
    --security-opt apparmor=unconfined --rootfs "$root" /lib/systemd/systemd --unit=multi-user.target >/dev/null
  eventually as root systemctl is-active multi-user.target
}

# as USER COMMAND...
as() {
  podman exec --interactive --user "$1" --workdir /input host "${@:2}"
}

orders='{application="shop",pool="orders",process_index="0"}'

say "Installing starts the agent"
boot
as root sh -c 'dpkg --install *.deb' >"$work/dpkg.log"
eventually has_series 'poolwatch_agent_token_healthy 1'
agent=$(as root systemctl show --value --property MainPID poolwatch)
expect "the agent's user" "$(as root stat -c %U "/proc/$agent")" poolwatch

say "The unit is valid and hardened, and the hardening is in force"
expect "systemd-analyze verify" "$(as root systemd-analyze verify poolwatch.service 2>&1)" ''
as root systemd-analyze security --threshold=15 poolwatch.service | tail -n 1
expect_in "the agent's root" "$(as root findmnt --task "$agent" --noheadings --output VFS-OPTIONS /)" ro,
expect_in "the agent's status" "$(as root cat "/proc/$agent/status")" $'Seccomp:\t2'
expect_in "the agent's status" "$(as root cat "/proc/$agent/status")" $'CapBnd:\t0000000000000000'

say "An application and an operator need only the group"
as root sh -ec 'useradd -mG poolwatch shop; useradd -G poolwatch on-call; useradd stranger'
as shop sh -ec 'cmake -S consumer -B ~/build -G Ninja; cmake --build ~/build' >"$work/build.log"
start_application() {
  as root systemd-run --quiet --unit shop --uid shop --setenv POOLWATCH_APPLICATION=shop \
    sh -c 'sleep infinity | /home/shop/build/application --until-resized >/home/shop/output'
}
start_application
eventually has_series "threadpool_queue_size$orders 2"
as on-call poolwatch resize orders --max 4
eventually grep '4 tasks ran at once' "$root/home/shop/output"

say "Others get nothing, and the group cannot replace the socket or the state"
refused 'Permission denied' as stranger poolwatch resize orders --max 8
refused 'Permission denied' as shop rm /run/poolwatch/agent.sock
refused 'Permission denied' as shop rm -f /var/lib/poolwatch/overrides.json

say "An upgrade restarts the agent, with the settings in /etc/default"
echo 'pools: [{pool: orders, queue_capacity: 77}]' >"$root/etc/policy.yaml"
printf '%s\n' POOLWATCH_POLICY=/etc/policy.yaml 'AGENT_FLAGS=--metric-prefix shop' >"$root/etc/default/poolwatch"
chmod a+r "$root/etc/policy.yaml"
as root sh -c 'dpkg --install poolwatch_*.deb' >"$work/dpkg.log"
eventually has_series "shop_queue_capacity$orders 77"

say "The agent and the override are back after a reboot"
as root systemctl stop poolwatch
podman kill host >/dev/null
podman wait host >/dev/null
boot
start_application
# The index of the process before the reboot is still resting.
eventually has_series "shop_max_threads${orders/0/1} 4"

say "Purging leaves no service, socket or state"
as root dpkg --purge poolwatch libpoolwatch-dev >"$work/dpkg.log"
refused inactive as root systemctl is-active poolwatch
expect "what is left" "$(as root find /run /var/lib /etc/systemd -maxdepth 3 -name 'poolwatch*')" ''

say "The tarball's service works from /usr/local"
as root sh -ec 'tar -xf poolwatch-*.tar.gz -C /usr/local --strip-components=1 --no-overwrite-dir --no-same-owner
  systemd-sysusers poolwatch.conf
  systemctl enable --now poolwatch'
eventually as on-call poolwatch resize orders --max 3
