"""Boots the guest, runs one shell command in it and brings back what it left in results/."""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from tests.lab.image import guest_image

QEMU = {"amd64": "qemu-system-x86_64", "armhf": "qemu-system-arm"}
BOOT_ATTEMPTS = 3
BOOT_LIMIT_S = 300
JOB_DISK_BYTES = 1 << 30
KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 mitigations=off net.ifnames=0"

JOB = """
stty -F /dev/ttyS1 raw clocal
exec > /dev/ttyS1 2>&1
echo "lab: Linux $(uname -r), $(systemctl --version | head -1)"
({command})
echo $? > results/status
"""


class LabError(Exception):
    """The lab itself failed, as opposed to a scenario in it."""


def run_job(
    architecture: str, command: str, files: dict[str, Path], results: Path, limit_s: float
) -> int:
    """Runs `command` in a folder that holds `files`, and returns its exit status."""
    image = guest_image(architecture)
    deadline = time.monotonic() + limit_s
    with tempfile.TemporaryDirectory(prefix="wifiadapt-lab-") as folder:
        script, disk, console, output = (
            Path(folder, name) for name in ("job.sh", "job.tar", "console", "output")
        )
        qemu_command = _qemu_command(architecture, image, disk, console, output)
        script.write_text(JOB.format(command=command))
        try:
            for _ in range(BOOT_ATTEMPTS):
                _pack(disk, files | {"job.sh": script})
                if _boot(qemu_command, output, deadline):
                    return _unpack(disk, results)
                print("lab: the guest did not reach the job", flush=True)
            raise LabError(f"the guest did not boot in {BOOT_ATTEMPTS} attempts")
        except LabError:
            if console.exists():
                print(console.read_text(errors="replace")[-4000:], file=sys.stderr)
            raise


def _pack(disk: Path, files: dict[str, Path]) -> None:
    with tarfile.open(disk, "w") as tar:
        for name, path in files.items():
            tar.add(path, name, filter=lambda entry: None if "__pycache__" in entry.name else entry)
    os.truncate(disk, JOB_DISK_BYTES)


def _unpack(disk: Path, results: Path) -> int:
    with tarfile.open(disk) as tar:
        found = {Path(entry.name).name: tar.extractfile(entry) for entry in tar if entry.isfile()}
        if "status" not in found:
            raise LabError("the guest stopped before the job ended")
        status = int(found.pop("status").read())
        for name, content in found.items():
            results.mkdir(parents=True, exist_ok=True)
            (results / name).write_bytes(content.read())
            print(f"lab: wrote {results / name}")
    return status


def _boot(command: list[str], output: Path, deadline: float) -> bool:
    """Streams the job's output until the guest stops. False if the job never began."""
    output.write_bytes(b"")
    partial = b""
    boot_deadline = time.monotonic() + BOOT_LIMIT_S
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as qemu, output.open("rb") as stream:
        try:
            while True:
                running = qemu.poll() is None
                # Whole lines only, since other guests may be printing too.
                lines, end, partial = (partial + stream.read()).rpartition(b"\n")
                sys.stdout.buffer.write(lines + end)
                sys.stdout.flush()
                began = stream.tell() > 0
                if not running or (not began and time.monotonic() > boot_deadline):
                    return began
                if time.monotonic() > deadline:
                    raise LabError("the time limit passed")
                time.sleep(0.2)
        finally:
            qemu.kill()


def _qemu_command(
    architecture: str, image: Path, disk: Path, console: Path, output: Path
) -> list[str]:
    board = {"amd64": _pc, "armhf": _arm_board}[architecture]
    options = [
        ("-accel", "tcg"),
        # The guest's clock counts instructions, one a nanosecond, and skips idle time. Load on
        # the host then changes no timing in the guest, and waiting costs almost nothing.
        ("-icount", "shift=0,sleep=off"),
        ("-rtc", "clock=vm"),
        ("-drive", f"file={disk},format=raw,if=virtio"),
        ("-chardev", f"file,id=console,path={console}"),
        ("-chardev", f"file,id=output,path={output}"),
        # Each board keeps the root disk in memory, because the clock would leap during I/O.
        *board(image / "disk"),
        ("-kernel", str(image / "kernel")),
        ("-initrd", str(image / "initrd")),
        ("-nic", "none"),
        ("-display", "none"),
    ]
    words = [word for option in options for word in option]
    return [QEMU[architecture], "-nodefaults", "-no-reboot", *words]


def _pc(root: Path) -> list[tuple[str, str]]:
    return [
        ("-cpu", "Westmere"),
        ("-machine", "pc,nvdimm=on"),
        ("-m", "1G,slots=1,maxmem=4G"),
        ("-object", f"memory-backend-file,id=root,mem-path={root},size={root.stat().st_size}B"),
        ("-device", "nvdimm,memdev=root"),
        ("-serial", "chardev:console"),
        ("-serial", "chardev:output"),
        ("-append", f"root=/dev/pmem0 rw {KERNEL_OPTIONS}"),
    ]


def _arm_board(root: Path) -> list[tuple[str, str]]:
    return [
        ("-cpu", "cortex-a7"),  # a Raspberry Pi 2's
        ("-machine", "virt,highmem=off"),
        ("-m", "2G"),
        ("-drive", f"file={root},format=raw,if=virtio,readonly=on"),
        ("-device", "pci-serial-2x,chardev1=console,chardev2=output"),
        ("-append", KERNEL_OPTIONS),
    ]
