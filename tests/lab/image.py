"""Builds the guest's kernel, initrd and disk, once for each version of their recipe."""

import fcntl
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

PACKAGES = """
    kmod udev systemd systemd-sysv dbus procps zstd
    hostapd wpasupplicant iw rfkill iproute2 iputils-ping iperf3 tcpdump network-manager tlp
    python3-numpy python3-psutil python3-pydantic python3-pyroute2 python3-systemd
    python3-dpkt python3-tqdm python3-pytest openssh-server openssh-client
    python3-prometheus-client python3-jeepney python3-shtab
""".split()  # noqa: SIM905
# The second line is what power-profiles-daemon needs.
AMD64_ONLY = """
    prometheus-node-exporter promtool zsh
    libgudev-1.0-0 libpolkit-gobject-1-0 polkitd python3-gi
""".split()  # noqa: SIM905

# The job arrives as a tar file on /dev/vda, and its results leave the same way.
JOB_UNIT = """
[Unit]
Wants=dev-vda.device
After=dev-vda.device multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=exec
WorkingDirectory=/lab
ExecStartPre=tar -xmf /dev/vda
ExecStart=sh job.sh
ExecStopPost=sh -c "tar -cf /dev/vda -C results . && sync /dev/vda"
StandardOutput=journal+console
[Install]
WantedBy=graphical.target
"""

CUSTOMISE = f"""
mkdir -p /lab/results
echo '{JOB_UNIT}' > /etc/systemd/system/lab-job.service
systemctl enable lab-job
systemctl disable NetworkManager wpa_supplicant tlp hostapd ssh
ssh-keygen -A
systemctl mask getty.target systemd-rfkill.socket timers.target
ln -s /dev/null /etc/udev/rules.d/85-tlp.rules
rmdir /var/log/journal
echo lab > /etc/hostname
: > /etc/resolv.conf
{{prepare_kernel}}
python3 -m compileall -q /usr/lib/python3*
systemd-machine-id-setup
"""


class Recipe(NamedTuple):
    """Shell scripts. Those for the host run in an empty folder, and fill `guest` in it."""

    customise: str  # runs in the new system; `bootstrap` finds it in $CUSTOMISE
    bootstrap: str
    pack: str  # runs under fakeroot


AMD64_INITRD = r"""echo MODULES=list > /etc/initramfs-tools/conf.d/lab
printf 'nfit\nnd_pmem\next4\ncrc32c_generic\n' >> /etc/initramfs-tools/modules
update-initramfs -u"""
# power-profiles-daemon conflicts with tlp, so it is only unpacked. D-Bus must not start it.
AMD64_SERVICES = """
systemctl disable prometheus-node-exporter
dpkg-deb --extract /power-profiles-daemon_*.deb /
rm /power-profiles-daemon_*.deb /usr/share/dbus-1/system-services/*PowerProfiles.service
"""
AMD64_PACKAGES = ",".join(["linux-image-amd64", "initramfs-tools", *PACKAGES, *AMD64_ONLY])
AMD64 = Recipe(
    AMD64_SERVICES + CUSTOMISE.format(prepare_kernel=AMD64_INITRD),
    f"""
mmdebstrap --quiet --variant=apt --architectures=amd64 --include={AMD64_PACKAGES} \\
    --aptopt='Acquire::Retries "3"' \\
    --customize-hook='cd "$1" &&
        APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq download power-profiles-daemon' \\
    --customize-hook='chroot "$1" sh -ec "$CUSTOMISE"' \\
    trixie tree.tar
""",
    """
mkdir tree guest
tar -xf tree.tar -C tree
cp tree/boot/vmlinuz-* guest/kernel
cp tree/boot/initrd.img-* guest/initrd
PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -b 4096 -O ^has_journal -d tree guest/disk 1536M
""",
)

# This kernel has no driver for a disk in memory, so its disk is a tar file, unpacked at each boot.
ARMHF_INIT = """#!/busybox sh
set -e
/busybox mkdir /new /proc
/busybox mount -t proc proc /proc
/busybox mount -t devtmpfs dev /dev
/busybox insmod virtio_blk.ko.xz
/busybox mount -t tmpfs -o size=90%,mode=755 root /new
/busybox tar -xf /dev/vdb -C /new
exec /busybox switch_root /new ${first:-/sbin/init}
"""
# The host cannot run ARM programs without a change to its binfmt_misc. So it only extracts the
# packages, and a first boot installs them and writes the finished system to /dev/vda.
ARMHF_FIRST_BOOT = """#!/bin/sh -e
export PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive
mount -t proc proc /proc
mount -t devtmpfs dev /dev
rm /debs/linux-image-*
dpkg --force-depends --install /debs/base-passwd_* /debs/mawk_*
dpkg --force-depends --unpack /debs/*
dpkg --configure --pending
rm -r /debs "$0"
{customise}
tar -cf /dev/vda --one-file-system -C / .
sync /dev/vda
"""
ARMHF_PACKAGES = ",".join(["mawk", "linux-image-armmp", "busybox-static", *PACKAGES])
ARMHF = Recipe(
    ARMHF_FIRST_BOOT.format(customise=CUSTOMISE.format(prepare_kernel="depmod")),
    f"""
mmdebstrap --quiet --variant=extract --architectures=armhf \\
    --include='?essential' --include={ARMHF_PACKAGES} \\
    --aptopt='Acquire::Retries "3"' \\
    --extract-hook='mkdir "$1/debs" && cp "$1"/var/cache/apt/archives/*.deb "$1/debs"' \\
    --extract-hook='printf %s "$CUSTOMISE" > "$1/first-boot" && chmod +x "$1/first-boot"' \\
    trixie tree.tar
""",
    f"""
mkdir initrd guest
tar -xOf tree.tar --wildcards './boot/vmlinuz-*' > guest/kernel
tar -xf tree.tar -C initrd --wildcards --transform='s,.*/,,' ./usr/bin/busybox '*/virtio_blk.ko.xz'
echo '{ARMHF_INIT}' > initrd/init
chmod +x initrd/init
ls initrd | cpio --quiet -o -H newc -D initrd > guest/initrd
truncate -s 2G guest/disk
timeout --foreground 1h qemu-system-arm -nodefaults -no-reboot -display none \\
    -machine virt,highmem=off -cpu cortex-a7 -m 2G -serial file:console \\
    -drive file=guest/disk,format=raw,if=virtio -drive file=tree.tar,format=raw,if=virtio \\
    -kernel guest/kernel -initrd guest/initrd -append 'quiet panic=-1 first=/first-boot'
last_block=$(tar -tRf guest/disk | tail -1 | tr -dc 0-9)
[ "$last_block" -gt 0 ] || {{ tail -60 console >&2; exit 1; }}
truncate -s $((512 * (last_block + 2))) guest/disk
""",
)

RECIPES = {"amd64": AMD64, "armhf": ARMHF}


def guest_image(architecture: str = "amd64") -> Path:
    """The folder that holds `kernel`, `initrd` and `disk`."""
    recipe = RECIPES[architecture]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wifiadapt"
    cache.mkdir(parents=True, exist_ok=True)
    image = cache / f"guest-{hashlib.sha256(''.join(recipe).encode()).hexdigest()[:12]}"
    with image.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.exists():
            print(f"lab: building the guest in {image}", flush=True)
            with tempfile.TemporaryDirectory(dir=cache) as work:
                _build(recipe, Path(work))
                Path(work, "guest").rename(image)
    return image


def _build(recipe: Recipe, work: Path) -> None:
    for command in (["sh", "-ec", recipe.bootstrap], ["fakeroot", "sh", "-ec", recipe.pack]):
        subprocess.run(
            command,
            cwd=work,
            env=os.environ | {"CUSTOMISE": recipe.customise},
            stdin=subprocess.DEVNULL,
            check=True,
        )
