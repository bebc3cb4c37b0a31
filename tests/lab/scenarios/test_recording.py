"""`wifiadaptctl record` and the live dry run."""

import csv
import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.lab.rig.service import AS_NOBODY
from tests.lab.rig.shell import attempt, background, run, wait_until
from tests.lab.rig.traffic import chatter, median_ping_ms, ping_times_ms


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def wait_recording(path):
    wait_until(lambda: path.exists() and read_rows(path), "the first row is written")


def growth(rows, column):
    return int(rows[-1][column]) - int(rows[0][column])


def test_record_holds_the_radio_awake_and_tells_unicast_from_chatter(steered, tmp_path):
    path = tmp_path / "session.csv"
    with background(f"wifiadaptctl record {path} --duration 30s") as recorder:
        wait_recording(path)
        chatter(10, per_second=4)
        assert max(ping_times_ms(steered, 3, interval_s=5)) < 20
        assert recorder.wait(timeout=30) == 0
    steered.wait_power_save(True)

    rows = read_rows(path)
    assert len(rows) == pytest.approx(300, abs=5)
    assert (rows[0]["hardware"], rows[0]["dtim"]) == ("switch", "1")
    assert (growth(rows, "rx_unicast"), growth(rows, "tx_unicast")) == (3, 3)
    assert growth(rows, "rx_packets") >= 43
    assert next(row["first"] for row in rows if row["first"]) == "rx"

    assert attempt(f"wifiadaptctl record {path} --duration 1s").returncode != 0
    assert read_rows(path) == rows


def test_a_recording_without_root_holds_none_of_the_services_frames(steered):
    path = Path("/tmp/unprivileged.csv")
    run(f"{AS_NOBODY} wifiadaptctl record {path} --duration 10s")
    assert growth(read_rows(path), "tx_packets") <= 1


@pytest.mark.parametrize(
    ("user", "ending"),
    [("", signal.SIGINT), (AS_NOBODY, signal.SIGKILL)],
    ids=["root-ctrl-c", "nobody-killed"],
)
def test_an_interrupted_recording_replays(station, service, user, ending):
    path = Path(f"/tmp/interrupted-{ending}.csv")
    with background(f"{user} wifiadaptctl record {path}") as recorder:
        wait_recording(path)
        ping_times_ms(station, 5)
        time.sleep(2)
        recorder.send_signal(ending)
        recorder.wait(timeout=5)
    assert station.power_save
    assert json.loads(run(f"wifiadapt --dry-run {path} --json"))["rx_bytes"] >= 5 * 84


@pytest.mark.parametrize("user", ["", AS_NOBODY], ids=["root", "nobody"])
def test_a_live_dry_run_changes_nothing(station, service, user):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with background(f"{user} wifiadapt --dry-run", **options) as dry_run:
        time.sleep(5)
        assert median_ping_ms(station) > 30
        dry_run.send_signal(signal.SIGINT)
        output = dry_run.communicate(timeout=10)[0]
    assert dry_run.returncode == 0, output
    assert station.name in output
    assert station.power_save
