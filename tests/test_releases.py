"""What each release stored still opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from tests.commands import wifiadapt
from tests.standin.kernel import Kernel
from tests.standin.machine import Machine
from wifiadapt.config import Config, load_config

FIRST = Path(__file__).parent / "releases/0.1.0"


def test_the_first_releases_configuration():
    edited = Config(gamma=12, on_mains="adapt", hold_times_ms=[100, 1200, 4000])
    assert load_config(FIRST / "config.toml") == edited


def test_the_first_releases_recording_scores_as_it_did():
    report = json.loads(wifiadapt("--dry-run", FIRST / "recording.csv", "--json").stdout)
    assert (report["rx_bytes"], report["tx_bytes"], report["dtim"]) == (22477, 13876, 1)
    assert report["policies"]["on"]["cost"] == pytest.approx(1.69958, abs=1e-5)


@pytest.mark.parametrize(("name", "mode"), [("wlan0", "adapt"), ("wlan1", "awake")])
def test_the_first_releases_state_opens_and_its_choices_follow_a_rename(tmp_path, name, mode):
    shutil.copy(FIRST / "state.json", tmp_path)
    machine = Machine(Kernel(name=name), tmp_path)
    machine.kernel.name = "wlp3s0"
    machine.start()
    assert (machine.status()["mode"], machine.status()["state"]) == (mode, "awake")
    assert machine.report()["problems"] == []
    machine.run(500)
    assert machine.status()["state"] == {"adapt": "adapting"}.get(mode, mode)
