"""What each release stored still opens whole."""

import json
import shutil
from dataclasses import asdict
from datetime import date
from pathlib import Path

import pytest

from tests.commands import wifiadapt
from tests.standin.kernel import Kernel
from tests.standin.machine import Machine
from wifiadapt.config import Config, load_config
from wifiadapt.report.history import History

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


SECOND = FIRST.with_name("0.2.0")


def test_the_second_releases_state_and_history_open_whole(tmp_path):
    for name in ("state.json", "history.json"):
        shutil.copy(SECOND / name, tmp_path)
    machine = Machine(Kernel(), tmp_path)
    machine.start()  # on what this release has saved of it
    report, (status,) = machine.report(), machine.report()["interfaces"]
    assert (status["mode"], status["profile"], status["guard"]) == ("adapt", "battery", "breaker")
    assert [each["mode"] for each in report["commands"]] == [None, "auto", "adapt"]
    assert report["problems"] == []

    (device,) = json.loads((SECOND / "history.json").read_text())["devices"].values()
    ((day, stored),) = device["days"].items()
    opened = History(SECOND / "history.json", 0).days(machine.lasting_id)[date.fromisoformat(day)]
    assert stored.items() <= asdict(opened).items()
    assert (opened.steady_s, opened.balanced_awake_s) == (0, stored["awake_s"])


@pytest.mark.parametrize(("configured", "mode"), [("auto", "awake"), ("pause", "pause")])
def test_the_second_releases_precaution_is_still_one(tmp_path, configured, mode):
    shutil.copy(SECOND / "state-after-damage.json", tmp_path / "state.json")
    report = Machine(Kernel(), tmp_path, mode=configured).report()
    assert (report["interfaces"][0]["mode"], report["commands"]) == (mode, [])
    assert "damaged" in report["problems"][0]
