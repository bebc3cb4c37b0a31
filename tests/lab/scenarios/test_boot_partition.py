"""The boot partition, which holds the file that disables the service."""

import time
from pathlib import Path

import pytest

from tests.lab.rig.shell import attempt, run, wait_until

UNITS = Path("/run/systemd/system")
PARTITION = Path("/run/lab-boot-partition")
IDLE_S = 120  # what systemd-gpt-auto-generator sets


@pytest.fixture
def boot_partition(service):
    """Describes a partition to systemd, as a line in fstab would, and returns its units' stem."""
    written = []

    def describe(where):
        name = run(f"systemd-escape --path {where}").strip()
        for kind, lines in {
            # The delay is a slow SD card's, or its file system check's.
            "service": "[Service]\nType=oneshot\nExecStart=sleep 5",
            "mount": f"[Unit]\nRequires={name}.service\nAfter={name}.service\n"
            f"[Mount]\nWhat={PARTITION}\nWhere={where}\nOptions=bind",
            "automount": f"[Automount]\nWhere={where}\nTimeoutIdleSec={IDLE_S}",
        }.items():
            written.append(UNITS / f"{name}.{kind}")
            written[-1].write_text(f"{lines}\n")
        run("systemctl daemon-reload")
        return name

    PARTITION.mkdir()
    yield describe
    for unit in reversed(written):
        attempt(f"systemctl stop {unit.name}")
        unit.unlink()
    run(f"rm -r {PARTITION}")
    run("systemctl daemon-reload")


def is_active(unit):
    return attempt(f"systemctl is-active {unit}").returncode == 0


@pytest.mark.parametrize("where", ["/boot", "/boot/firmware"])
def test_it_runs_on_when_an_idle_boot_partition_is_unmounted(service, boot_partition, where):
    name = boot_partition(where)
    run(f"systemctl start {name}.automount")
    service.start()
    pid = service.pid
    assert is_active(f"{name}.mount")
    wait_until(lambda: not is_active(f"{name}.mount"), f"{where} has expired", within=3 * IDLE_S)
    time.sleep(5)
    assert (service.show("ActiveState"), service.pid) == ("active", pid)


@pytest.mark.parametrize("where", ["/boot", "/boot/firmware"])
@pytest.mark.parametrize("kind", ["mount", "automount"])
def test_the_disable_file_is_seen_on_a_partition_that_mounts_slowly(
    service, boot_partition, where, kind
):
    name = boot_partition(where)
    (PARTITION / "wifiadapt.disable.txt").touch()
    run(f"systemctl start --no-block {name}.{kind}")
    service.start()
    assert service.show("ActiveState") == "inactive"

    (PARTITION / "wifiadapt.disable.txt").unlink()
    service.start()
    assert service.show("ActiveState") == "active"
