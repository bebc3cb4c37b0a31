# Runs inside the container that make-install boots. It changes the whole system.
# shellcheck shell=sh
set -eu
[ "$(systemd-detect-virt --container)" = systemd-nspawn ] || exit 1

config=/etc/wifiadapt/config.toml

step() {
    echo "make-install: $*"
}

fail() {
    step "FAILED: $*" >&2
    exit 1
}

# Takes what the message must contain, then the command.
refused() {
    expected=$1
    shift
    if "$@" >/tmp/output 2>&1; then fail "$* succeeded"; fi
    grep -qF "$expected" /tmp/output || fail "$* did not say '$expected': $(cat /tmp/output)"
}

leftovers() {
    find /etc /opt /run /usr /var -iname '*wifiadapt*' ! -path '/run/systemd/*' ! -path '/run/host/*'
    grep -ls wifiadapt /etc/passwd /etc/group || true
}

nothing_left() {
    [ -z "$(leftovers)" ] || fail "left behind: $(leftovers)"
}

pid() {
    systemctl show --value --property=MainPID wifiadapt
}

running_version() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups wifiadaptctl status --json >/tmp/status
    grep -q "\"version\": \"$1\"" /tmp/status || fail "not version $1: $(cat /tmp/status)"
    [ "$(stat -c %U "/proc/$(pid)")" = wifiadapt ] || fail "not running as the user wifiadapt"
    grep -q '^Seccomp:.2' "/proc/$(pid)/status" || fail "running without the system call filter"
    systemctl is-enabled --quiet wifiadapt || fail "not enabled"
    [ "$(find /opt/wifiadapt -maxdepth 1 -name 'venv-*' | wc -l)" = 1 ] || fail "a stale environment"
}

set_version() {
    sed -i "s/^__version__ = .*/__version__ = \"$1\"/" wifiadapt/__init__.py
}

cd /home/checkout
chown -R nobody .
set_version 1.0

step "names the missing packages, and changes nothing"
refused "missing system packages: sudo apt install" make install
nothing_left
# shellcheck disable=SC2046
apt-get install -qq --no-install-recommends $(sed -n 's/.*sudo apt install//p' /tmp/output) \
    >/tmp/apt.log 2>&1 || fail "$(cat /tmp/apt.log)"

step "refuses a user, and a Python that the service cannot see"
refused "needs root" setpriv --reuid=nobody make install
cp /usr/bin/python3.11 /home/python3
refused "could not run /home/python3" make install PYTHON=/home/python3
nothing_left

step "refuses to mix with the package"
dpkg --unpack /root/wifiadapt.deb >/dev/null
refused "sudo apt purge wifiadapt" make install
refused "sudo apt purge wifiadapt" packaging/uninstall --purge
dpkg --purge wifiadapt >/dev/null
nothing_left

step "a first install that fails leaves nothing"
refused "install: failed" env PIP_NO_INDEX=1 make install
nothing_left

step "installs and starts, under a strict umask"
(umask 077 && make --silent install EXTRAS=)
running_version 1.0
cmp packaging/config.toml $config
[ -z "$(find . -user root)" ] || fail "root's files in the checkout: $(find . -user root)"
refused "sudo wifiadapt-uninstall" dpkg --unpack /root/wifiadapt.deb
dpkg --purge wifiadapt >/dev/null 2>&1
running_version 1.0

echo "gamma = 7" >$config
systemctl reload wifiadapt
wifiadaptctl mode awake

step "a reinstall that cannot be built leaves the service running"
set_version 2.0
before=$(pid)
refused "still in place" env PIP_NO_INDEX=1 make install
running_version 1.0
[ "$(pid)" = "$before" ] || fail "the service was restarted"

step "a reinstall that cannot start is rolled back"
sed -i.good 's,^ExecStart=.*,ExecStart=/bin/false,' systemd/wifiadapt.service
refused "still in place" make install EXTRAS=
grep -q "Failed to start" /tmp/output || fail "it failed for another reason: $(cat /tmp/output)"
mv systemd/wifiadapt.service.good systemd/wifiadapt.service
running_version 1.0

step "an upgrade keeps the configuration and the mode"
make --silent install
running_version 2.0
[ "$(cat $config)" = "gamma = 7" ] || fail "the configuration was replaced"
grep -q '"awake"' /var/lib/wifiadapt/state.json || fail "the mode was lost"
/opt/wifiadapt/current/bin/python -I -c 'import dpkt, matplotlib, tqdm'
wifiadaptctl status

step "the metrics timer is off until it is enabled"
refused disabled systemctl is-enabled wifiadapt-metrics.timer
mkdir -p /var/lib/prometheus/node-exporter
systemctl enable --quiet --now wifiadapt-metrics.timer
systemctl start wifiadapt-metrics.service
grep -q '^wifiadapt_up 1' /var/lib/prometheus/node-exporter/wifiadapt.prom || fail "no metrics"

step "uninstalls without the checkout"
cd /
mv /home/checkout /home/elsewhere
before=$(pid)
wifiadapt-uninstall
[ ! -e "/proc/$before" ] || fail "the service is still running"
[ "$(leftovers | sort | xargs)" = "/etc/group /etc/passwd /etc/wifiadapt /var/lib/wifiadapt" ] ||
    fail "kept: $(leftovers)"
[ "$(cat $config)" = "gamma = 7" ] || fail "the configuration was removed"
/home/elsewhere/packaging/uninstall --purge
nothing_left
