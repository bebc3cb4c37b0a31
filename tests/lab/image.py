"""Builds the guest's kernel, initrd and disk, once for each version of their recipe."""

import fcntl
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

PACKAGES = """
    linux-image-amd64 initramfs-tools kmod udev systemd systemd-sysv dbus procps zstd
    hostapd wpasupplicant iw rfkill iproute2 iputils-ping iperf3 tcpdump network-manager tlp
    python3-numpy python3-psutil python3-pydantic python3-pyroute2 python3-systemd
    python3-dpkt python3-tqdm python3-pytest openssh-server openssh-client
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
echo MODULES=list > /etc/initramfs-tools/conf.d/lab
printf 'nfit\\nnd_pmem\\next4\\ncrc32c_generic\\n' >> /etc/initramfs-tools/modules
update-initramfs -u
python3 -m compileall -q /usr/lib/python3*
systemd-machine-id-setup
"""

BOOTSTRAP = f"""
mmdebstrap --quiet --variant=apt --architectures=amd64 --include={",".join(PACKAGES)} \\
    --aptopt='Acquire::Retries "3"' --customize-hook='chroot "$1" sh -ec "$CUSTOMISE"' \\
    trixie tree.tar
"""

PACK = """
mkdir tree guest
tar -xf tree.tar -C tree
cp tree/boot/vmlinuz-* guest/kernel
cp tree/boot/initrd.img-* guest/initrd
PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -b 4096 -O ^has_journal -d tree guest/disk 1536M
"""


def guest_image() -> Path:
    """The folder that holds `kernel`, `initrd` and `disk`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wifiadapt"
    cache.mkdir(parents=True, exist_ok=True)
    recipe = CUSTOMISE + BOOTSTRAP + PACK
    image = cache / f"guest-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    with (cache / "guest.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.exists():
            print(f"lab: building the guest in {image}", flush=True)
            with tempfile.TemporaryDirectory(dir=cache) as work:
                _build(Path(work))
                Path(work, "guest").rename(image)
    return image


def _build(work: Path) -> None:
    subprocess.run(
        ["sh", "-ec", BOOTSTRAP],
        cwd=work,
        env=os.environ | {"CUSTOMISE": CUSTOMISE},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    subprocess.run(["fakeroot", "sh", "-ec", PACK], cwd=work, check=True)
